// What functions and lines cost in a selection. A sample counts once for each, however often its stack has it.

class Costs {
	/**
	 * As in `report`, a function's own cost includes what is inlined into it.
	 * @param {Profile} profile
	 * @param {Endings} endings
	 * @param {Weights} byEnding
	 */
	constructor({ tree, labels, sums }, endings, byEnding) {
		this.tree = tree;
		this.isInlined = labels.map(({ kind }) => kind === "inlined");
		this.sums = sums;
		this.endings = endings;
		this.byEnding = byEnding;
		this.own = noWeights(labels.length);
		this.total = noWeights(labels.length);
		const { own, total } = this;
		for (let box = 1; box < tree.size; box++) {
			if (tree.recurs[box]) continue;
			total.counts[tree.label[box]] += sums.all.counts[box];
			total.periods[tree.label[box]] += sums.all.periods[box];
		}
		for (let ending = 0; ending < endings.size; ending++) {
			const leaf = endings.leaf[ending];
			own.counts[leaf] += byEnding.counts[ending];
			own.periods[leaf] += byEnding.periods[ending];
			// A precise event may be taken in another function than its chain starts in.
			if (tree.stackHas(endings.box[ending], leaf)) continue;
			total.counts[leaf] += byEnding.counts[ending];
			total.periods[leaf] += byEnding.periods[ending];
		}
	}

	/**
	 * The periods of the calls to a function and of those that it makes, by the label at their other end.
	 * @param {number} label
	 */
	neighbours(label) {
		const { tree, sums } = this;
		const [callers, callees] = [0, 1].map(() => {
			const periods = new Float64Array(this.own.periods.length);
			const countedUpTo = new Uint32Array(periods.length);
			/** @type {(other: number, box: number) => void} */
			const add = (other, box) => {
				if (box < countedUpTo[other]) return;
				periods[other] += sums.all.periods[box];
				countedUpTo[other] = tree.end[box];
			};
			return { periods, add };
		});
		for (let box = 1; box < tree.size; box++) {
			const below = tree.label[tree.parent[box]];
			if (tree.label[box] === label) callers.add(below, box);
			if (below === label) callees.add(tree.label[box], box);
		}
		return { callers: callers.periods, callees: callees.periods };
	}

	/**
	 * The weights of the lines, and for each the label of a function that it is in.
	 * @param {number} lineCount
	 * @param {number} [label] Only the samples that were taken in this function, be it inlined or real.
	 */
	lines(lineCount, label) {
		const { tree, endings, byEnding } = this;
		const { counts, periods } = noWeights(lineCount);
		const labels = new Uint32Array(lineCount);
		for (let ending = 0; ending < endings.size; ending++) {
			const line = endings.line[ending];
			if (line < 0 || !(byEnding.periods[ending] || byEnding.counts[ending])) continue;
			const top = tree.label[endings.box[ending]];
			const innermost = this.isInlined[top] ? top : endings.leaf[ending];
			if (label !== undefined && innermost !== label && endings.leaf[ending] !== label) continue;
			counts[line] += byEnding.counts[ending];
			periods[line] += byEnding.periods[ending];
			labels[line] = innermost;
		}
		return { counts, periods, labels };
	}
}

/**
 * The indexes of those that weigh anything.
 * @param {Float64Array} periods
 * @param {Float64Array} counts
 */
function occupied(periods, counts = periods) {
	const indexes = [];
	for (let at = 0; at < periods.length; at++) if (periods[at] || counts[at]) indexes.push(at);
	return indexes;
}
