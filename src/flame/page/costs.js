// What functions and lines cost in a selection. A sample counts once for each, however often its stack has it.

class Costs {
	/**
	 * @param {Profile} profile
	 * @param {Endings} endings
	 */
	constructor({ tree, labels, sums }, endings) {
		this.tree = tree;
		this.labels = labels;
		this.sums = sums;
		this.endings = endings;
		/** As in `report`, a function's own cost includes what is inlined into it. */
		this.own = noWeights(labels.length);
		for (let ending = 0; ending < endings.size; ending++) {
			this.own.counts[endings.leaf[ending]] += sums.weights.counts[ending];
			this.own.periods[endings.leaf[ending]] += sums.weights.periods[ending];
		}
		/** @type {Float64Array | undefined} */
		this.summed = undefined;
	}

	/** The periods of the functions with their callees. */
	get total() {
		if (this.summed) return this.summed;
		const { tree, sums, endings } = this;
		const total = new Float64Array(this.labels.length);
		for (let box = 1; box < tree.size; ) {
			const period = sums.periodOf(box);
			if (!tree.recurs[box]) total[tree.label[box]] += period;
			box = period ? box + 1 : tree.end[box];
		}
		for (const ending of endings.strays) total[endings.leaf[ending]] += sums.weights.periods[ending];
		this.summed = total;
		return total;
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
				periods[other] += sums.periodOf(box);
				countedUpTo[other] = tree.end[box];
			};
			return { periods, add };
		});
		const called = [];
		for (const box of tree.boxesOf(label)) {
			callers.add(tree.label[tree.parent[box]], box);
			for (let child = box + 1; child < tree.end[box]; child = tree.end[child]) called.push(child);
		}
		for (const box of Uint32Array.from(called).sort()) callees.add(tree.label[box], box);
		return { callers: callers.periods, callees: callees.periods };
	}

	/**
	 * The weights of the lines, and for each how many functions share it, and the label of the one that has most.
	 * @param {number} lineCount
	 * @param {number} [label] Only the samples that were taken in this function, be it inlined or real.
	 */
	lines(lineCount, label) {
		const { tree, endings } = this;
		const byEnding = this.sums.weights;
		const isInlined = this.labels.map(({ kind }) => kind === "inlined");
		const { counts, periods } = noWeights(lineCount);
		const labels = new Uint32Array(lineCount);
		const sharers = new Uint32Array(lineCount);
		const most = new Float64Array(lineCount);
		/** @type {Map<number, number>} by line and label */
		const parts = new Map();
		const withLibraries = new Float64Array(lineCount);
		/** @type {(line: number, owner: number, period: number) => void} */
		const add = (line, owner, period) => {
			withLibraries[line] += period;
			const key = line * this.labels.length + owner;
			if (!parts.has(key)) sharers[line]++;
			const part = (parts.get(key) ?? 0) + period;
			parts.set(key, part);
			if (part < most[line]) return;
			most[line] = part;
			labels[line] = owner;
		};
		let known = 0;
		for (let ending = 0; ending < endings.size; ending++) {
			const [line, callerLine] = [endings.line[ending], endings.callerLine[ending]];
			const period = byEnding.periods[ending];
			if (!(period || byEnding.counts[ending])) continue;
			const top = tree.label[endings.box[ending]];
			const innermost = isInlined[top] ? top : endings.leaf[ending];
			if (label !== undefined && innermost !== label && endings.leaf[ending] !== label) continue;
			if (line >= 0 || callerLine >= 0) known += period;
			if (callerLine >= 0 && callerLine !== line) add(callerLine, endings.caller[ending], period);
			if (line < 0) continue;
			counts[line] += byEnding.counts[ending];
			periods[line] += period;
			add(line, innermost, period);
		}
		return { counts, periods, withLibraries, known, labels, sharers };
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
