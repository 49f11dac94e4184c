// The rows of the timeline, and their charts.

/** The layers of a bar, from the bottom, by their colours' names. */
const LAYERS = ["match", "busy", "kernel-busy", "waiting-busy"];
/** In pixels. */
const NARROWEST_BAR = 2;
/** With fewer samples than this in a bar, chance would draw a pattern. */
const SAMPLES_A_BAR = 4;

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {string} detail
 * @property {number[]} threads
 * @property {number} period
 * @property {number} running The part of that in which it did not wait.
 * @property {Lane[]} members Of a group.
 * @property {boolean} isMember
 * @property {boolean} isOpen
 */

/** @param {TimedProfile} profile */
function waitsOfThreads({ samples: { threads, cells, cellEnding, endings }, labels, tree }) {
	const isWait = labels.map(({ kind }) => kind === "waiting");
	const hasWaits = isWait.includes(true);
	return threads.map(({ runs }) => {
		let period = 0;
		for (let cell = runs[0].first; hasWaits && cell < runs[runs.length - 1].end; cell++)
			if (isWait[tree.label[endings.box[cellEnding[cell]]]]) period += cells.periods[cell];
		return period;
	});
}

/**
 * Threads of one name form a group, so that a build's thousand compilers are one row at first.
 * @param {TimedProfile} profile
 * @returns {Lane[]} The busiest first.
 */
function makeLanes(profile) {
	const { threads } = profile.samples;
	const waits = waitsOfThreads(profile);
	/** @type {(name: string, detail: string, indexes: number[], members: Lane[]) => Lane} */
	const lane = (name, detail, indexes, members) => {
		const period = indexes.reduce((sum, index) => sum + threads[index].period, 0);
		const running = indexes.reduce((rest, index) => rest - waits[index], period);
		return { name, detail, threads: indexes, period, running, members, isMember: false, isOpen: false };
	};
	/** @type {Map<string, Lane[]>} */
	const byName = new Map();
	for (const [index, { name, tid, machine }] of threads.entries()) {
		if (!byName.has(name)) byName.set(name, []);
		byName.get(name)?.push(lane(name, machine ? `${machine}:${tid}` : String(tid), [index], []));
	}
	/** @type {(a: Lane, b: Lane) => number} */
	const busiestFirst = (a, b) => b.running - a.running || b.period - a.period;
	const lanes = [...byName].map(([name, members]) => {
		if (members.length === 1) return members[0];
		for (const member of members) member.isMember = true;
		const indexes = members.flatMap((member) => member.threads);
		const group = lane(name, `×${members.length}`, indexes, members.sort(busiestFirst));
		return { ...group, isOpen: byName.size === 1 || threads.length <= 4 };
	});
	lanes.sort(busiestFirst);
	return lanes.length > 1 ? [lane("All threads", "", [...threads.keys()], []), ...lanes] : lanes;
}

/** Draws lanes for one width, search and theme, and keeps what it has drawn. */
class Charts {
	/**
	 * @param {TimedProfile} profile
	 * @param {Palette} palette
	 * @param {number} width
	 * @param {number} sampleSpan How long a thread runs for each sample, or 0.
	 */
	constructor(profile, palette, width, sampleSpan) {
		const { samples, matches, labels, tree } = profile;
		this.samples = samples;
		this.matches = matches;
		this.palette = palette;
		this.width = width;
		const wanted = Math.min((SAMPLES_A_BAR * sampleSpan) / samples.sliceWidth, samples.slices / 16);
		this.slicesABar = Math.ceil(Math.max((samples.slices * NARROWEST_BAR) / Math.max(width, 1), wanted));
		this.bars = Math.ceil(samples.slices / this.slicesABar);
		/** The period of a bar that fills a thread's lane. */
		this.full = profile.isClock && samples.slices > 1 ? this.slicesABar * samples.sliceWidth : this.busiestBar();
		const byLabel = labels.map(({ kind }) => (kind === "waiting" ? 3 : kind === "kernel" ? 2 : 1));
		const { box, size } = samples.endings;
		this.layerByEnding = new Uint8Array(size);
		for (let ending = 0; ending < size; ending++)
			this.layerByEnding[ending] = matches?.inStack[box[ending]] ? 0 : byLabel[tree.label[box[ending]]];
		/** @type {Map<Lane, HTMLCanvasElement>} */
		this.drawn = new Map();
	}

	busiestBar() {
		let most = 0;
		for (const { runs } of this.samples.threads) {
			let [bar, sum] = [0, 0];
			for (const { slice, period } of runs) {
				sum = period + (Math.floor(slice / this.slicesABar) === bar ? sum : 0);
				bar = Math.floor(slice / this.slicesABar);
				most = Math.max(most, sum);
			}
		}
		return most;
	}

	/**
	 * The periods by bar and layer.
	 * @param {Lane} lane
	 */
	sum(lane) {
		const { cells, cellEnding, threads } = this.samples;
		const periods = new Float64Array(this.bars * LAYERS.length);
		for (const thread of lane.threads) {
			for (const { slice, first, end } of threads[thread].runs) {
				const bar = Math.floor(slice / this.slicesABar) * LAYERS.length;
				for (let cell = first; cell < end; cell++)
					periods[bar + this.layerByEnding[cellEnding[cell]]] += cells.periods[cell];
			}
		}
		return periods;
	}

	/**
	 * The periods of one bar, by the functions that its samples were taken in, the hottest first.
	 * @param {Lane} lane
	 * @param {number} bar
	 */
	functionsAt(lane, bar) {
		const { cells, cellEnding, endings, threads } = this.samples;
		/** @type {Map<number, number>} */
		const periods = new Map();
		for (const { slice, first, end } of lane.threads.flatMap((thread) => threads[thread].runs)) {
			if (Math.floor(slice / this.slicesABar) !== bar) continue;
			for (let cell = first; cell < end; cell++) {
				const label = endings.leaf[cellEnding[cell]];
				periods.set(label, (periods.get(label) ?? 0) + cells.periods[cell]);
			}
		}
		return [...periods].sort((a, b) => b[1] - a[1]);
	}

	/** @param {Lane} lane */
	of(lane) {
		if (this.drawn.size > 64) this.drawn.clear();
		const canvas = this.drawn.get(lane) ?? this.draw(lane);
		this.drawn.set(lane, canvas);
		return canvas;
	}

	/** @param {Lane} lane */
	draw(lane) {
		const [canvas, height] = [make("canvas", ""), LIST_ROW - 4];
		const context = prepare(canvas, this.width, height);
		const periods = this.sum(lane);
		const bars = Array.from({ length: this.bars }, (_, bar) =>
			periods.subarray(bar * LAYERS.length, (bar + 1) * LAYERS.length),
		);
		const totals = bars.map((layers) => layers.reduce((sum, period) => sum + period));
		const full = lane.threads.length > 1 ? Math.max(this.full, ...totals) : this.full;
		const colours = LAYERS.map(this.palette.named);
		/** @param {number} bar */
		const edge = (bar) => Math.round((bar * this.slicesABar * this.width) / this.samples.slices);
		for (const [bar, layers] of bars.entries()) {
			let top = height;
			for (let layer = 0; layer < LAYERS.length; layer++) {
				if (!layers[layer]) continue;
				// However little ran, it shows.
				const size = (layers[layer] / totals[bar]) * clamp((height * totals[bar]) / full, 1.5, height);
				top -= size;
				context.globalAlpha = this.matches && layer ? 0.35 : 1;
				context.fillStyle = colours[layer];
				context.fillRect(edge(bar), top, edge(bar + 1) - edge(bar), size);
			}
		}
		return canvas;
	}
}
