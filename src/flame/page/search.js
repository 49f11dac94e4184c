// Which labels and boxes a search finds.

/**
 * A name matches if it holds the text. Where none does, the text is a regular expression. Lower case matches any case.
 * @param {string} text
 * @param {Label[]} labels
 * @returns {(name: string) => boolean}
 */
function matcher(text, labels) {
	const anyCase = text === text.toLowerCase();
	/** @param {string} name */
	const holds = (name) => (anyCase ? name.toLowerCase() : name).includes(text);
	if (labels.some(({ name, brief }) => holds(name) || holds(brief))) return holds;
	try {
		const pattern = new RegExp(text, anyCase ? "i" : "");
		return (name) => pattern.test(name);
	} catch {
		return holds;
	}
}

/** @param {string} name */
function searchFor(name) {
	return `^${name.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}$`;
}

class Matches {
	/**
	 * @param {string} text
	 * @param {Profile} profile
	 */
	constructor(text, { labels, tree }) {
		this.tree = tree;
		this.fits = matcher(text, labels);
		this.byLabel = Uint8Array.from(labels, ({ name, brief }) =>
			this.fits(name) || (brief !== name && this.fits(brief)) ? 1 : 0,
		);
		/** The boxes that match, in order. */
		this.boxes = /** @type {number[]} */ ([]);
		/** By box: it matches, or one below it does. */
		this.inStack = new Uint8Array(tree.size);
		for (let box = 1; box < tree.size; box++) {
			if (!this.byLabel[tree.label[box]]) continue;
			this.boxes.push(box);
			if (!this.inStack[box]) this.inStack.fill(1, box, tree.end[box]);
		}
	}

	/**
	 * Whether a box matches, or any on top of it.
	 * @param {number} box
	 */
	areWithin(box) {
		let [low, high] = [0, this.boxes.length];
		while (low < high) {
			const middle = (low + high) >> 1;
			if (this.boxes[middle] < box) low = middle + 1;
			else high = middle;
		}
		return this.boxes[low] < this.tree.end[box];
	}

	/**
	 * Of the samples that have a match in their stacks.
	 * @param {Sums} sums
	 */
	period(sums) {
		let period = 0;
		for (const box of this.boxes) if (!this.inStack[this.tree.parent[box]]) period += sums.periodOf(box);
		return period;
	}
}
