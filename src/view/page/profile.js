// All that the page knows, and what the reader has chosen of it. The sums are made when they are first asked for.

/** @typedef {{name: string, brief: string, binary: string, kind: string}} Label */

class Sources {
	/** @param {Columns} columns */
	constructor(columns) {
		/** @type {SourceData} */
		const { isQuoted, files, quotations } = columns.json("sources");
		this.isQuoted = isQuoted;
		this.files = files.map(([path, problem]) => ({
			path,
			name: path.slice(path.lastIndexOf("/") + 1),
			problem,
			/** @type {Map<number, string>} */
			texts: new Map(),
			/** @type {Map<number, number>} From a line's number to its index among all lines. */
			lines: new Map(),
		}));
		for (const [file, number, text] of quotations) this.files[file].texts.set(number, text);
		const pairs = columns.numbers("lines");
		this.lines = Array.from({ length: pairs.length / 2 }, (_, line) => {
			const [file, number] = [this.files[pairs[2 * line]], pairs[2 * line + 1]];
			file.lines.set(number, line);
			return { file, number, name: `${file.name}:${number}`, text: file.texts.get(number)?.trim() ?? "" };
		});
	}
}

class Profile {
	/** @param {Columns} columns */
	constructor(columns) {
		/** @type {GraphData} */
		const { isClock, labels } = columns.json("graph");
		this.isClock = isClock;
		/** @type {Label[]} */
		this.labels = labels.map(([name, binary, kind, brief = name]) => ({ name, binary, kind, brief }));
		this.tree = new Tree(columns, labels.length);
		/** @type {HealthData} */
		this.health = columns.json("health");
		/** @type {Matches | undefined} */
		this.matches = undefined;
		this.onChange = () => {};
	}

	/**
	 * Another object whenever the weights change.
	 * @returns {Sums}
	 */
	get sums() {
		throw new Error("each kind of profile has its own");
	}

	/** @param {string} text */
	search(text) {
		this.matches = text ? new Matches(text, this) : undefined;
		this.onChange();
	}

	/** @param {number} period */
	amount(period) {
		return this.isClock ? duration(period) : counted(period, "event");
	}

	/** @param {number} period */
	share(period) {
		return percent(period, this.sums.period);
	}
}

class ComparedProfile extends Profile {
	/** @param {Columns} columns */
	constructor(columns) {
		super(columns);
		this.comparison = new Comparison(columns, this.tree);
		this.showsBefore = false;
	}

	/** @override */
	get sums() {
		return this.comparison.sides[this.showsBefore ? 0 : 1];
	}

	switchSides() {
		this.showsBefore = !this.showsBefore;
		this.onChange();
	}
}

class TimedProfile extends Profile {
	/** @param {Columns} columns */
	constructor(columns) {
		super(columns);
		this.samples = new Samples(columns, this.tree);
		this.sources = new Sources(columns);
		this.choice = this.samples.everything();
		/** @type {{sums?: Sums, costs?: Costs}} Of that choice. */
		this.summed = {};
	}

	get isNarrowed() {
		return this.hasTimeRange || this.choice.threads.size > 0;
	}

	get hasTimeRange() {
		return this.choice.to - this.choice.from < this.samples.slices;
	}

	/** @param {Partial<Choice>} change */
	choose(change) {
		const choice = { ...this.choice, ...change };
		const { from, to, threads } = this.choice;
		if (choice.from === from && choice.to === to && choice.threads === threads) return;
		this.choice = choice;
		this.summed = {};
		this.onChange();
	}

	/** @override */
	get sums() {
		const { tree, samples, summed } = this;
		if (!summed.sums) summed.sums = new Sums(tree, samples.endings.first, samples.sum(this.choice));
		return summed.sums;
	}

	get costs() {
		if (!this.summed.costs) this.summed.costs = new Costs(this, this.samples.endings);
		return this.summed.costs;
	}
}
