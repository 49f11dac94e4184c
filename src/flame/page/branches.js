// The boxes of a graph as objects. Only those that come into view are made, so the work of drawing depends on the
// window and not on the profile.

/**
 * @typedef {object} Branch
 * @property {number} label
 * @property {number} box In the tree, or -1 if it stands for many.
 * @property {number} depth
 * @property {number} period
 * @property {number} count
 * @property {Branch | undefined} parent
 * @property {() => Branch[]} children
 * @property {(matches: Matches) => boolean} holdsMatch In itself, or further from the root.
 */

/**
 * A function, on top of its caller.
 * @implements {Branch}
 */
class CalleeBranch {
	/**
	 * @param {Tree} tree
	 * @param {Sums} sums
	 * @param {Branch} [parent]
	 */
	constructor(tree, sums, parent, box = 0) {
		this.tree = tree;
		this.sums = sums;
		this.parent = parent;
		this.box = box;
		this.label = tree.label[box];
		this.depth = parent ? parent.depth + 1 : 0;
		this.period = sums.periodOf(box);
		this.count = sums.countOf(box);
		/** @type {Branch[] | undefined} */
		this.made = undefined;
	}

	/** In order of name. */
	children() {
		if (this.made) return this.made;
		const { tree, sums } = this;
		this.made = [];
		for (let box = this.box + 1; box < tree.end[this.box]; box = tree.end[box])
			if (sums.periodOf(box)) this.made.push(new CalleeBranch(tree, sums, this, box));
		return this.made;
	}

	/** @param {Matches} matches */
	holdsMatch(matches) {
		return matches.areWithin(this.box);
	}
}

/** Stacks, each being followed from a box towards the root. A branch has a stretch of them. */
class Descent {
	/**
	 * @param {Profile} profile
	 * @param {Uint32Array} starts The boxes.
	 * @param {Weights} weights One for each of those.
	 */
	constructor({ tree, labels }, starts, weights) {
		this.tree = tree;
		this.own = weights;
		this.top = new Uint32Array(starts.length);
		this.reached = new Uint32Array(starts.length);
		this.size = 0;
		for (let start = 0; start < starts.length; start++) {
			if (!weights.periods[start]) continue;
			this.top[this.size] = start;
			this.reached[this.size++] = starts[start];
		}
		this.spare = new Uint32Array(2 * this.size);
		/** @type {(CallerBranch | undefined)[]} */
		this.byLabel = new Array(labels.length + 1).fill(undefined);
	}

	/**
	 * Takes a branch's stacks one step on, and shares them out among new branches.
	 * @param {CallerBranch} parent
	 */
	split(parent) {
		const { tree, own, top, reached, byLabel } = this;
		const children = [];
		for (let at = parent.first; at < parent.end; at++) {
			if (parent.depth) reached[at] = tree.parent[reached[at]];
			const label = this.labelAt(reached[at]);
			let child = byLabel[label];
			if (!child) {
				child = byLabel[label] = new CallerBranch(this, parent, label);
				children.push(child);
			}
			child.end++;
			child.period += own.periods[top[at]];
			child.count += own.counts[top[at]];
		}
		let first = parent.first;
		for (const child of children) {
			child.first = first;
			first += child.end;
			child.end = children.length > 1 ? child.first : first;
		}
		if (children.length > 1) this.regroup(parent);
		for (const { label } of children) byLabel[label] = undefined;
		return children.filter(({ label }) => label !== this.labelAt(0));
	}

	/**
	 * The stacks that have come to the root get a label that nothing else has.
	 * @param {number} box
	 */
	labelAt(box) {
		return box ? this.tree.label[box] : this.byLabel.length - 1;
	}

	/** @param {CallerBranch} parent */
	regroup({ first, end }) {
		const { top, reached, spare, byLabel } = this;
		for (let at = first; at < end; at++) {
			spare[2 * at] = top[at];
			spare[2 * at + 1] = reached[at];
		}
		for (let at = first; at < end; at++) {
			const to = /** @type {CallerBranch} */ (byLabel[this.labelAt(spare[2 * at + 1])]).end++;
			top[to] = spare[2 * at];
			reached[to] = spare[2 * at + 1];
		}
	}
}

/**
 * A function, below one that it calls.
 * @implements {Branch}
 */
class CallerBranch {
	/**
	 * @param {Descent} descent
	 * @param {Branch} [parent]
	 */
	constructor(descent, parent, label = 0) {
		this.descent = descent;
		this.parent = parent;
		this.label = label;
		this.box = -1;
		this.depth = parent ? parent.depth + 1 : 0;
		this.period = 0;
		this.count = 0;
		this.first = 0;
		this.end = 0;
		/** @type {CallerBranch[] | undefined} */
		this.made = undefined;
	}

	/**
	 * @param {TimedProfile} profile
	 * @param {number} [subject] A label. The stacks start where they enter that function, and not at their tops.
	 */
	static root(profile, subject) {
		const { tree, sums, samples } = profile;
		let [starts, weights] = [samples.endings.box, sums.weights];
		if (subject !== undefined) {
			starts = Uint32Array.from(tree.boxesOf(subject).filter((box) => !tree.recurs[box]));
			weights = {
				counts: Float64Array.from(starts, (box) => sums.countOf(box)),
				periods: Float64Array.from(starts, (box) => sums.periodOf(box)),
			};
		}
		const root = new CallerBranch(new Descent(profile, starts, weights));
		return Object.assign(root, { period: profile.sums.period, count: profile.sums.count, end: root.descent.size });
	}

	/** The widest first. */
	children() {
		if (!this.made) this.made = this.descent.split(this).sort((a, b) => b.period - a.period);
		return this.made;
	}

	/** @param {Matches} matches */
	holdsMatch({ byLabel, inStack }) {
		const waiting = [/** @type {CallerBranch} */ (this)];
		for (const { label, made, first, end } of waiting) {
			if (byLabel[label]) return true;
			for (const child of made ?? []) waiting.push(child);
			for (let at = made ? end : first; at < end; at++) if (inStack[this.descent.reached[at]]) return true;
		}
		return false;
	}
}

/**
 * The branch under another root that has the same labels, or as many of them as there are.
 * @param {Branch} root
 * @param {Branch} branch
 */
function counterpart(root, branch) {
	const labels = [];
	for (let at = branch; at.parent; at = at.parent) labels.push(at.label);
	let found = root;
	for (const label of labels.reverse()) {
		const child = found.children().find((each) => each.label === label);
		if (!child) break;
		found = child;
	}
	return found;
}
