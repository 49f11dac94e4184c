// The table of functions, and beside it one function's callers, callees and lines.

class FunctionView {
	/**
	 * @param {Page} page
	 * @param {TimedProfile} profile
	 */
	constructor(page, profile) {
		this.profile = profile;
		const { labels, sources } = profile;
		/** @param {number} label */
		const labelOf = (label) => labels[label];
		this.table = new Table(
			"function-table",
			[
				shareColumn("Self", profile, (label) => profile.costs.own.periods[label]),
				shareColumn("Total", profile, (label) => profile.costs.total[label]),
				samplesColumn((label) => profile.costs.own.counts[label]),
				nameColumn("Function", labelOf),
				textColumn("Binary", "binary", (label) => labels[label].binary),
			],
			{ onMove: (label) => this.detail(label), onOpen: (label) => page.findInGraph(label) },
		);
		const none = new Float64Array();
		this.periods = { callers: none, callees: none, lines: none };
		const follow = { onOpen: (/** @type {number} */ label) => page.showFunction(label, false) };
		this.callers = new Table(
			"callers",
			[shareColumn("Total", profile, (label) => this.periods.callers[label]), nameColumn("Called from", labelOf)],
			follow,
		);
		this.callees = new Table(
			"callees",
			[shareColumn("Total", profile, (label) => this.periods.callees[label]), nameColumn("Calls", labelOf)],
			follow,
		);
		this.lines = new Table(
			"own-lines",
			[
				shareColumn("Self", profile, (line) => this.periods.lines[line]),
				lineColumn(sources),
				textColumn("Code", "code", (line) => sources.lines[line].text),
			],
			{ onOpen: (line) => page.showLine(line) },
		);
		element("find-in-graph").addEventListener("click", () => page.findInGraph(this.table.list.current ?? 0));
		element("find-inverted").addEventListener("click", () => page.findInverted(this.table.list.current ?? 0));
	}

	/**
	 * @param {Float64Array} periods
	 * @param {Float64Array} [counts]
	 */
	functionsAmong(periods, counts) {
		return occupied(periods, counts).filter((label) => this.profile.labels[label].kind !== "command");
	}

	update() {
		const { matches, costs } = this.profile;
		const all = this.functionsAmong(costs.total, costs.own.counts);
		this.table.show(
			matches ? all.filter((label) => matches.byLabel[label]) : all,
			all.length ? "No function matches the search." : "There are no samples here.",
		);
		this.detail(this.table.settle());
	}

	/** @param {number | undefined} label */
	detail(label) {
		element("function").hidden = label === undefined;
		if (label === undefined) return;
		const { profile } = this;
		const { costs, labels, sources } = profile;
		const [own, total] = [costs.own.periods[label], costs.total[label]];
		element("function-name").replaceChildren(nameOf(labels[label]));
		element("function-signature").textContent =
			labels[label].name === labels[label].brief ? "" : labels[label].name;
		element("function-facts").textContent =
			`${profile.amount(own)} self · ${profile.amount(total)} total · ${originOf(labels[label])}`;
		this.periods = { ...costs.neighbours(label), lines: costs.lines(sources.lines.length, label).periods };
		this.callers.show(this.functionsAmong(this.periods.callers), "No caller was recorded.");
		this.callees.show(
			this.functionsAmong(this.periods.callees),
			"No sample was taken in a function that it calls.",
		);
		this.lines.show(
			occupied(this.periods.lines),
			own ? "No lines are known." : "No sample was taken in its own code.",
		);
	}

	focus() {
		this.table.list.body.focus();
	}
}
