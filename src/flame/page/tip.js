// What is said of a box under the pointer or the cursor.

/**
 * @param {Profile} profile
 * @param {Branch} branch
 * @param {Branch} zoomed
 */
function describeCost(profile, { period, count, box, depth }, zoomed) {
	const whole = profile instanceof TimedProfile && profile.isNarrowed ? "the selection" : "all";
	const ofZoomed =
		zoomed.depth && depth > zoomed.depth ? `, ${percent(period, zoomed.period)} of the zoomed box` : "";
	return [
		`${profile.share(period)} of ${whole}${ofZoomed} · ${profile.amount(period)} · ${counted(count, "sample")}`,
		box < 0 ? "" : `${profile.share(profile.sums.ownPeriodOf(box))} in itself`,
	];
}

/**
 * @param {ComparedProfile} profile
 * @param {number} box
 */
function describeChange(profile, box) {
	const { data, sides } = profile.comparison;
	const { shade, isSame, fate, raw, net, spreads } = profile.comparison.changeOf(box);
	const [was, is] = sides.map((sums, side) => {
		const period = sums.periodOf(box);
		return profile.amount(period) + (sums.runs > 1 && period ? ` ± ${spreads[side]}` : "");
	});
	const [ownWas, ownIs] = sides.map((sums) => profile.amount(sums.ownPeriodOf(box)));
	const verdict = isSame ? shade : shade.endsWith("the rest") ? "beyond noise, with the rest" : "beyond noise";
	return [
		`${was} before · ${is} after`,
		data.isJudged ? `${raw}${box && !fate ? `, net ${net}` : ""} · ${verdict}` : raw,
		`in itself: ${ownWas} before · ${ownIs} after`,
	];
}

/**
 * @param {Profile} profile
 * @param {Cell} cell
 * @param {Branch} zoomed
 */
function describe(profile, { branch, crumbs }, zoomed) {
	if (crumbs) {
		const period = crumbs.reduce((sum, crumb) => sum + crumb.period, 0);
		return [
			make("div", "name", `${counted(crumbs.length, "function")}, each too narrow to draw`),
			`${profile.share(period)} together · ${profile.amount(period)}`,
		];
	}
	const label = profile.labels[branch.label];
	return [
		nameOf(label),
		...(profile instanceof ComparedProfile
			? describeChange(profile, branch.box)
			: describeCost(profile, branch, zoomed)),
		branch.parent ? make("div", "faint", originOf(label)) : "",
		label.brief === label.name ? "" : make("div", "whole-name", label.name),
	];
}
