// All that the page knows, and what the reader has chosen of it. The sums are made when they are first asked for.

/**
 * @typedef {{name: string, brief: string, binary: string, kind: string}} Label
 *
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {string} name
 * @property {string} problem
 * @property {Map<number, string>} texts Of the lines that are quoted, by number.
 * @property {Map<number, number>} lines From the number of a line that has samples to its index among all lines.
 */

class Sources {
	/** @param {Columns} columns */
	constructor(columns) {
		/** @type {SourceData} */
		const { isQuoted, files, quotations } = columns.json("sources");
		this.isQuoted = isQuoted;
		/** @type {Map<string, SourceFile>} Binaries that agree about a file share it. */
		const known = new Map();
		const byIndex = files.map(([path, problem]) => {
			const name = path.slice(path.lastIndexOf("/") + 1);
			const file = known.get(`${path}\n${problem}`) ?? {
				path,
				name,
				problem,
				texts: new Map(),
				lines: new Map(),
			};
			known.set(`${path}\n${problem}`, file);
			return file;
		});
		this.files = [...known.values()];
		for (const [file, number, text] of quotations) byIndex[file].texts.set(number, text);
		/** @type {{file: SourceFile, number: number, name: string, text: string}[]} */
		this.lines = [];
		const pairs = columns.numbers("lines");
		/** From a line in that column to its index here. */
		this.lineByStored = Uint32Array.from({ length: pairs.length / 2 }, (_, stored) => {
			const [file, number] = [byIndex[pairs[2 * stored]], pairs[2 * stored + 1]];
			const line = file.lines.get(number) ?? this.lines.length;
			file.lines.set(number, line);
			this.lines[line] = {
				file,
				number,
				name: `${file.name}:${number}`,
				text: file.texts.get(number)?.trim() ?? "",
			};
			return line;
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
		this.sources = new Sources(columns);
		this.samples = new Samples(columns, this.tree, this.sources);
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
