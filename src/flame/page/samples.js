// The samples by thread and time. data.js says what endings, runs and cells are.

/**
 * @typedef {object} Choice A part of the samples.
 * @property {number} from The first slice.
 * @property {number} to The slice after the last.
 * @property {Set<number>} threads None stands for all.
 *
 * @typedef {object} Thread A thread under one of its names.
 * @property {string} name
 * @property {number} pid
 * @property {number} tid
 * @property {number} machine
 * @property {number} period
 * @property {{slice: number, first: number, end: number, period: number}[]} runs Their cells.
 */

class Endings {
	/**
	 * @param {Columns} columns
	 * @param {Tree} tree
	 * @param {Sources} sources
	 */
	constructor(columns, tree, sources) {
		const steps = columns.numbers("ending-boxes");
		const spots = columns.numbers("spots");
		const reader = columns.reader("ending-spots");
		this.size = steps.length;
		this.box = new Uint32Array(this.size);
		/** The label of the real function that the samples were taken in. */
		this.leaf = new Uint32Array(this.size);
		/** -1 where it is not known. */
		this.line = new Int32Array(this.size);
		/** For samples in a library: the program's line that called it, or -1, and the label of its function. */
		this.callerLine = new Int32Array(this.size);
		this.caller = new Uint32Array(this.size);
		/** @param {number} stored */
		const lineOf = (stored) => (stored ? sources.lineByStored[stored - 1] : -1);
		/** By box, and for one more: its first ending, or else the first of a later box. */
		this.first = new Uint32Array(tree.size + 1).fill(this.size);
		/** @type {number[]} Those whose stacks lack their leaves, as a precise event's may. */
		this.strays = [];
		for (let ending = 0, box = 0, unset = 0; ending < this.size; ending++) {
			box += steps[ending];
			while (unset <= box) this.first[unset++] = ending;
			const spot = reader.recall(tree.label[box]);
			this.box[ending] = box;
			this.leaf[ending] = spots[4 * spot];
			this.line[ending] = lineOf(spots[4 * spot + 1]);
			this.caller[ending] = spots[4 * spot + 2];
			this.callerLine[ending] = lineOf(spots[4 * spot + 3]);
			if (!tree.stackHas(box, this.leaf[ending])) this.strays.push(ending);
		}
	}
}

class Samples {
	/**
	 * @param {Columns} columns
	 * @param {Tree} tree
	 * @param {Sources} sources
	 */
	constructor(columns, tree, sources) {
		/** @type {TimelineData} */
		const { width, slices, start, threads } = columns.json("timeline");
		this.sliceWidth = width;
		this.slices = slices;
		this.start = start;
		/** @type {Thread[]} */
		this.threads = threads.map(([name, pid, tid, machine]) => ({ name, pid, tid, machine, period: 0, runs: [] }));
		this.endings = new Endings(columns, tree, sources);
		this.cells = columns.weights("cell");
		this.cellEnding = new Uint32Array(this.cells.counts.length);
		this.readRuns(columns.reader("runs"), columns.reader("cell-endings"));
		this.period = this.threads.reduce((sum, { period }) => sum + period, 0);
	}

	/**
	 * @param {NumberReader} runs
	 * @param {NumberReader} steps
	 */
	readRuns(runs, steps) {
		for (let thread = -1, slice = 0, cell = 0; !runs.isDone; ) {
			const size = runs.next();
			if (!size) {
				thread++;
				slice = 0;
				continue;
			}
			slice += runs.next();
			const run = { slice, first: cell, end: cell + size, period: 0 };
			for (let ending = 0; cell < run.end; cell++) {
				ending += steps.next();
				this.cellEnding[cell] = ending;
				run.period += this.cells.periods[cell];
			}
			this.threads[thread].runs.push(run);
			this.threads[thread].period += run.period;
		}
	}

	/** @returns {Choice} */
	everything() {
		return { from: 0, to: this.slices, threads: new Set() };
	}

	/**
	 * The weights of the chosen samples, by ending.
	 * @param {Choice} choice
	 */
	sum({ from, to, threads }) {
		const { cellEnding, cells } = this;
		const { counts, periods } = noWeights(this.endings.size);
		for (const thread of threads.size ? threads : this.threads.keys()) {
			const { runs } = this.threads[thread];
			const first = runs.find(({ slice }) => slice >= from)?.first;
			const end = runs.find(({ slice }) => slice >= to)?.first ?? runs[runs.length - 1].end;
			for (let cell = first ?? end; cell < end; cell++) {
				counts[cellEnding[cell]] += cells.counts[cell];
				periods[cellEnding[cell]] += cells.periods[cell];
			}
		}
		return { counts, periods };
	}

	/**
	 * The option that has perfwick's commands take the same time, or "".
	 * @param {Choice} choice
	 */
	timeOption({ from, to }) {
		if (this.start === undefined) return "";
		const [start, width] = [BigInt(this.start), BigInt(this.sliceWidth)];
		const ends = [start + BigInt(from) * width, start + BigInt(to) * width - 1n];
		const seconds = ends.map((time) =>
			String(time)
				.padStart(10, "0")
				.replace(/\d{9}$/, ".$&")
				.replace(/\.?0*$/, ""),
		);
		return `--time ${seconds.join(",")}`;
	}
}
