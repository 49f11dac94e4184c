// The flame graph's boxes as arrays by index, and their weights.

/** Each box comes before those on top of it, which for box i are the indexes from i + 1 up to end[i]. */
class Tree {
	/**
	 * @param {Columns} columns
	 * @param {number} labelCount
	 */
	constructor(columns, labelCount) {
		const drops = columns.numbers("box-drops");
		const labels = columns.reader("box-labels");
		this.size = drops.length + 1;
		this.label = new Uint32Array(this.size);
		this.parent = new Uint32Array(this.size);
		this.end = new Uint32Array(this.size).fill(this.size);
		/** A box below it has the same label, and so has counted its samples for that already. */
		this.recurs = new Uint8Array(this.size);
		const inStack = new Uint32Array(labelCount);
		for (let box = 1; box < this.size; box++) {
			let parent = box - 1;
			for (let rows = drops[box - 1]; rows; rows--, parent = this.parent[parent]) {
				this.end[parent] = box;
				inStack[this.label[parent]]--;
			}
			this.parent[box] = parent;
			this.label[box] = labels.recall(this.label[parent]);
			this.recurs[box] = inStack[this.label[box]]++ ? 1 : 0;
		}
	}

	/**
	 * @param {number} box
	 * @param {number} label
	 */
	stackHas(box, label) {
		while (box && this.label[box] !== label) box = this.parent[box];
		return box > 0;
	}
}

/**
 * @param {number} size
 * @param {Weights} [spare] Its arrays are used again.
 * @returns {Weights}
 */
function noWeights(size, spare) {
	if (spare) return { counts: spare.counts.fill(0), periods: spare.periods.fill(0) };
	return { counts: new Float64Array(size), periods: new Float64Array(size) };
}

/** What each box weighs in a selection of the samples, or on one side of a comparison. */
class Sums {
	/**
	 * @param {Tree} tree
	 * @param {Weights} own
	 * @param {Weights} [spare]
	 */
	constructor({ size, parent }, own, spare = noWeights(size)) {
		const { counts, periods } = spare;
		counts.set(own.counts);
		periods.set(own.periods);
		for (let box = size - 1; box > 0; box--) {
			counts[parent[box]] += counts[box];
			periods[parent[box]] += periods[box];
		}
		this.own = own;
		this.all = { counts, periods };
		this.period = periods[0];
		this.count = counts[0];
	}
}

/** The two sides of `flame --diff`. Their periods are the means of their runs. */
class Comparison {
	/**
	 * @param {Columns} columns
	 * @param {Tree} tree
	 */
	constructor(columns, tree) {
		/** @type {DiffData} */
		this.data = columns.json("diff");
		this.sides = ["before", "after"].map((name, side) => {
			const { counts, periods } = columns.weights(name);
			return new Sums(tree, { counts, periods: periods.map((period) => period / this.data.runs[side]) });
		});
	}

	/** @param {number} box */
	shadeOf(box) {
		return this.data.changes[4 * box];
	}

	/** @param {number} box */
	changeOf(box) {
		const [shade, net, ...spreads] = this.data.changes.slice(4 * box, 4 * box + 4);
		const [before, after] = this.sides.map(({ all }) => all);
		const fate = !before.counts[box] ? "new" : !after.counts[box] ? "gone" : "";
		return {
			shade: this.data.shades[shade][0],
			isSame: shade === this.data.same,
			fate,
			raw: fate || signed(after.periods[box] / before.periods[box] - 1),
			net: fate || signed(net / 1000),
			spreads: spreads.map((spread) => `${(spread / 10).toFixed(1)}%`),
		};
	}
}
