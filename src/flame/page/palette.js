// The kinds of frame, and the colours that theme.css gives them.

/**
 * In the legend's order, by the names in flame_tree.c. Each has its name in the style, and a phrase.
 * @type {Record<string, [style: string, phrase: string]>}
 */
const KINDS = {
	command: ["command", "command"],
	function: ["function", "function"],
	inlined: ["inlined", "inlined"],
	generated: ["jit", "JIT code"],
	kernel: ["kernel", "kernel"],
	"no symbol": ["unnamed", "no symbol"],
	cut: ["cut", "cut stack"],
	waiting: ["waiting", "waiting"],
};

/**
 * The name, after the mark of its kind.
 * @param {Label} label
 */
function nameOf({ name, brief, kind }) {
	const made = make("span", `name kind-${KINDS[kind][0]}`, brief);
	made.title = name;
	return made;
}

/** @param {Label} label */
function originOf({ kind, binary }) {
	if (kind === "cut") return "stands for callers that were not recorded";
	if (kind === "waiting") return "the thread was not running";
	return binary ? `${KINDS[kind][1]}, in ${binary}` : KINDS[kind][1];
}

/** It holds for one theme. */
class Palette {
	constructor() {
		const style = getComputedStyle(document.documentElement);
		this.isDark = style.colorScheme === "dark";
		/** @param {string} name */
		this.named = (name) => style.getPropertyValue(`--${name}`).trim();
		/** @type {Map<Label, string>} */
		this.known = new Map();
		this.ranges = new Map(
			Object.entries(KINDS).map(([kind, [name]]) => [
				kind,
				[name, `${name}-far`].map((end) => Number.parseInt(this.named(end).slice(1), 16)),
			]),
		);
	}

	/**
	 * A comparison's colours are for light paper. In the dark, the palest must become the dimmest.
	 * @param {string} colour As #rrggbb.
	 */
	shade(colour) {
		if (!this.isDark) return colour;
		const channels = [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
		const shift = 305 - Math.max(...channels) - Math.min(...channels);
		return `rgb(${channels.map((channel) => Math.round(0.72 * clamp(channel + shift, 0, 255)))})`;
	}

	/**
	 * The hue tells the kind, and the name picks a shade of it.
	 * @param {Label} label
	 */
	of(label) {
		const known = this.known.get(label);
		if (known) return known;
		let hash = 0;
		for (const letter of label.brief) hash = Math.imul(hash ^ letter.charCodeAt(0), 0x9e3779b1);
		const share = (hash >>> 24) / 255;
		const [near, far] = this.ranges.get(label.kind) ?? [];
		const channels = [16, 8, 0].map((shift) =>
			Math.round(((near >> shift) & 255) * (1 - share) + ((far >> shift) & 255) * share),
		);
		const colour = `rgb(${channels})`;
		this.known.set(label, colour);
		return colour;
	}
}

/**
 * Sizes a canvas for the screen's pixels, and clears it.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
function prepare(canvas, width, height) {
	canvas.width = Math.round(width * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	context.scale(devicePixelRatio, devicePixelRatio);
	return context;
}

/**
 * @param {ComparedProfile} profile
 * @param {Palette} palette
 */
function shadesInUse({ comparison, tree }, palette) {
	const used = new Set(tree.label.map((_, box) => comparison.shadeOf(box)));
	return comparison.data.shades
		.filter((_, shade) => used.has(shade))
		.map(([name, colour]) => {
			const entry = make("span", "", name);
			entry.style.setProperty("--colour", palette.shade(colour));
			return entry;
		});
}

/** @param {Profile} profile */
function kindsInUse({ labels, tree }) {
	const isUsed = new Uint8Array(labels.length);
	for (let box = 0; box < tree.size; box++) isUsed[tree.label[box]] = 1;
	const used = new Set(labels.filter((_, label) => isUsed[label]).map(({ kind }) => kind));
	return Object.entries(KINDS)
		.filter(([kind]) => used.has(kind))
		.map(([, [style, phrase]]) => make("span", `kind-${style}`, phrase));
}

/**
 * @param {Profile} profile
 * @param {Palette} palette
 */
function drawLegend(profile, palette) {
	fill(element("legend"), profile instanceof ComparedProfile ? shadesInUse(profile, palette) : kindsInUse(profile));
}
