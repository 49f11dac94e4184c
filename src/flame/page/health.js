// How far the profile can be trusted. It is about all the samples, whatever is selected.

/**
 * Rounds down, so that 100.0% means all.
 * @param {number} part
 * @param {number} whole
 */
function flooredShare(part, whole) {
	return `${(part >= whole ? 100 : Math.floor((1000 * part) / whole) / 10).toFixed(1)}%`;
}

/**
 * @param {Profile} profile Nothing is selected yet.
 * @returns {[figure: string, meaning: string][]} As `profile` prints them.
 */
function vitalSigns(profile) {
	const { health, labels, sums } = profile;
	const own = profile instanceof TimedProfile ? profile.costs.own.periods : undefined;
	const unnamed = own?.reduce(
		(sum, period, label) => sum + (["no symbol", "cut"].includes(labels[label].kind) ? period : 0),
		0,
	);
	/** @type {[string, string][]} */
	const signs = [
		[grouped(health.lost), health.lost === 1 ? "sample lost" : "samples lost"],
		health.unwound ? [flooredShare(health.whole, health.unwound), "of stacks whole"] : ["", "stacks not checked"],
	];
	if (unnamed !== undefined && sums.period)
		signs.push([
			flooredShare(sums.period - unnamed, sums.period),
			`of the ${profile.isClock ? "time" : "events"} named`,
		]);
	return signs;
}

/**
 * @param {[what: string, remedy: string]} finding
 * @param {string} style
 */
function findingItem([what, remedy], style) {
	return make("li", style, make("p", "", sentence(what)), remedy ? make("p", "faint", sentence(remedy)) : "");
}

class HealthView {
	/** @param {Profile} profile */
	constructor(profile) {
		const { faults, remarks, facts } = profile.health;
		const signs = vitalSigns(profile);
		element("pulse").textContent = signs.map((sign) => sign.join(" ").trim()).join(" · ");
		element("fault-count").textContent = faults.length ? String(faults.length) : "";
		if (faults.length) element("warning").textContent = sentence(faults[0][0]);
		element("warning").hidden = !faults.length;
		fill(
			element("signs"),
			signs.map(([figure, meaning]) => make("div", "", make("strong", "", figure || "–"), meaning)),
		);
		fill(element("findings"), [
			...(faults.length ? [] : [findingItem(["no fault was found", ""], "sound")]),
			...faults.map((finding) => findingItem(finding, "fault")),
			...remarks.map((finding) => findingItem(finding, "remark")),
		]);
		const quoted = profile instanceof TimedProfile ? profile.sources.files.filter(({ texts }) => texts.size) : [];
		const lines = quoted.reduce((sum, { texts }) => sum + texts.size, 0);
		const source = lines ? `${counted(lines, "line")} of ${counted(quoted.length, "file")}` : "none";
		fill(
			element("facts"),
			[...facts, ["Source code in this page", source]].flatMap(([name, value]) => [
				make("dt", "", name),
				make("dd", "", value),
			]),
		);
	}

	update() {}

	focus() {
		element("health").focus();
	}
}
