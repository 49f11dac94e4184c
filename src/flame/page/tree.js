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

	/** @param {number} label */
	boxesOf(label) {
		const boxes = [];
		for (let box = this.label.indexOf(label, 1); box > 0; box = this.label.indexOf(label, box + 1)) boxes.push(box);
		return boxes;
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
 * @returns {Weights}
 */
function noWeights(size) {
	return { counts: new Float64Array(size), periods: new Float64Array(size) };
}

/**
 * What each box weighs in a selection of the samples, or on one side of a comparison. The weights come in order of
 * their boxes, so those of a box and of all on top of it are neighbours, and running totals give any box at once.
 */
class Sums {
	/**
	 * @param {Tree} tree
	 * @param {Uint32Array} first By box, and for one more: the index of its first weight.
	 * @param {Weights} weights
	 * @param {number} runs Periods become the mean of this many.
	 */
	constructor(tree, first, weights, runs = 1) {
		this.end = tree.end;
		this.first = first;
		this.weights = weights;
		this.runs = runs;
		this.before = noWeights(weights.counts.length + 1);
		const { counts, periods } = this.before;
		for (let at = 0; at < weights.counts.length; at++) {
			counts[at + 1] = counts[at] + weights.counts[at];
			periods[at + 1] = periods[at] + weights.periods[at];
		}
		this.period = this.periodOf(0);
		this.count = this.countOf(0);
	}

	/**
	 * @param {number} box
	 * @param {number} end The box after the last that is to count.
	 */
	periodOf(box, end = this.end[box]) {
		return (this.before.periods[this.first[end]] - this.before.periods[this.first[box]]) / this.runs;
	}

	/** @param {number} box */
	ownPeriodOf(box) {
		return this.periodOf(box, box + 1);
	}

	/** @param {number} box */
	countOf(box) {
		return this.before.counts[this.first[this.end[box]]] - this.before.counts[this.first[box]];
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
		const first = new Uint32Array(tree.size + 1).map((_, box) => box);
		this.sides = ["before", "after"].map(
			(name, side) => new Sums(tree, first, columns.weights(name), this.data.runs[side]),
		);
	}

	/** @param {number} box */
	shadeOf(box) {
		return this.data.changes[4 * box];
	}

	/** @param {number} box */
	changeOf(box) {
		const [shade, net, ...spreads] = this.data.changes.slice(4 * box, 4 * box + 4);
		const [before, after] = this.sides;
		const fate = !before.countOf(box) ? "new" : !after.countOf(box) ? "gone" : "";
		return {
			shade: this.data.shades[shade][0],
			isSame: shade === this.data.same,
			fate,
			raw: fate || signed(after.periodOf(box) / before.periodOf(box) - 1),
			net: fate || signed(net / 1000),
			spreads: spreads.map((spread) => `${(spread / 10).toFixed(1)}%`),
		};
	}
}
