// The table of source lines, and beside it what the page quotes of one line's file.

/** How many are listed of a file that is not quoted. */
const BARE_LINES = 20;
/** And of one that is, on either side of the current one. */
const LINES_AROUND = 60;

class LineView {
	/**
	 * @param {Page} page
	 * @param {TimedProfile} profile
	 */
	constructor(page, profile) {
		this.profile = profile;
		const { sources } = profile;
		this.costs = {
			...noWeights(0),
			withLibraries: new Float64Array(),
			known: 0,
			labels: new Uint32Array(),
			sharers: new Uint32Array(),
		};
		this.table = new Table(
			"line-table",
			[
				shareColumn("+ Libs", profile, (line) => this.costs.withLibraries[line]),
				shareColumn("Self", profile, (line) => this.costs.periods[line]),
				samplesColumn((line) => this.costs.counts[line]),
				lineColumn(sources),
				nameColumn("Function", (line) => this.ownerOf(line)),
			],
			{ onMove: (line) => this.quote(line), onOpen: (line) => page.showFunction(this.costs.labels[line]) },
		);
	}

	/**
	 * A macro's or a template's line may be in several functions.
	 * @param {number} line
	 * @returns {Label}
	 */
	ownerOf(line) {
		const label = this.profile.labels[this.costs.labels[line]];
		const others = this.costs.sharers[line] - 1;
		return others ? { ...label, brief: `${label.brief} and ${others} more` } : label;
	}

	update() {
		const { matches, costs, sources, sums } = this.profile;
		this.costs = costs.lines(sources.lines.length);
		const all = occupied(this.costs.withLibraries, this.costs.counts);
		/** @param {number} line */
		const isMatch = (line) => matches?.byLabel[this.costs.labels[line]] || matches?.fits(sources.lines[line].name);
		this.table.show(
			matches ? all.filter(isMatch) : all,
			all.length
				? "No function or file matches the search."
				: "No lines are known here. They need a build with -g.",
		);
		element("lines-known").textContent =
			`Lines are known for ${percent(this.costs.known, sums.period)} of the profile. ` +
			"Shares here include the libraries that a line calls.";
		this.quote(this.table.settle());
	}

	/** @param {number} line */
	remarkOn(line) {
		const { isQuoted, lines } = this.profile.sources;
		const { file, number } = lines[line];
		if (!isQuoted) return "This page was made with --no-source, so it holds no source code.";
		if (file.problem) return sentence(file.problem);
		return file.texts.has(number) ? "" : "The page holds the text of only the hottest lines and their neighbours.";
	}

	/** @param {number | undefined} current */
	quote(current) {
		element("file").hidden = current === undefined;
		if (current === undefined) return;
		const { file, number: currentNumber } = this.profile.sources.lines[current];
		element("file-name").textContent = file.path;
		element("file-remark").textContent = this.remarkOn(current);
		/** @param {number} number */
		const periodAt = (number) => this.costs.withLibraries[file.lines.get(number) ?? -1] ?? 0;
		const shown = file.texts.size
			? file.texts.keys()
			: [...file.lines.keys()]
					.filter(periodAt)
					.sort((a, b) => periodAt(b) - periodAt(a))
					.slice(0, BARE_LINES);
		const all = [...new Set([...shown, currentNumber])].sort((a, b) => a - b);
		const middle = all.indexOf(currentNumber);
		const numbers = all.slice(Math.max(0, middle - LINES_AROUND), middle + LINES_AROUND + 1);
		const periods = numbers.map(periodAt);
		const hottest = Math.max(...periods);
		const rows = numbers.map((number, at) => {
			const row = make(
				"div",
				at && file.texts.size && numbers[at - 1] < number - 1 ? "line after-gap" : "line",
				make("span", "figure", periods[at] ? this.profile.share(periods[at]) : ""),
				make("span", "number", String(number)),
				make("span", "text", file.texts.get(number) ?? ""),
			);
			row.style.setProperty("--heat", periods[at] ? String(0.15 + (0.85 * periods[at]) / hottest) : "0");
			return row;
		});
		const [excerpt, row] = [element("excerpt"), rows[numbers.indexOf(currentNumber)]];
		row.classList.add("current");
		fill(excerpt, rows);
		excerpt.scrollTop = row.offsetTop - excerpt.clientHeight / 3;
	}

	focus() {
		this.table.list.body.focus();
	}
}
