// Which labels and boxes a search finds.

/**
 * A name matches if it holds the text, or fits it as a regular expression. Lower case matches any case.
 * @param {string} text
 * @returns {(name: string) => boolean}
 */
function matcher(text) {
	const anyCase = text === text.toLowerCase();
	/** @param {string} name */
	const holds = (name) => (anyCase ? name.toLowerCase() : name).includes(text);
	try {
		const pattern = new RegExp(text, anyCase ? "i" : "");
		return (name) => holds(name) || pattern.test(name);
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
		this.fits = matcher(text);
		this.byLabel = Uint8Array.from(labels, ({ name, brief }) =>
			this.fits(name) || (brief !== name && this.fits(brief)) ? 1 : 0,
		);
		/** By box: it matches, or one below it does. */
		this.inStack = new Uint8Array(tree.size);
		/** By box: how many of those before it match. */
		this.before = new Uint32Array(tree.size + 1);
		for (let box = 1; box < tree.size; box++) {
			const match = this.byLabel[tree.label[box]];
			this.inStack[box] = match | this.inStack[tree.parent[box]];
			this.before[box + 1] = this.before[box] + match;
		}
	}

	/**
	 * Of the samples that have a match in their stacks.
	 * @param {Sums} sums
	 */
	period({ own }) {
		let period = 0;
		for (let box = 1; box < this.tree.size; box++) period += this.inStack[box] * own.periods[box];
		return period;
	}
}
