// Draws the flame graph that the page holds as JSON. Names only ever become text nodes.

/**
 * @typedef {[name: string, binary: string, kind: string, colour: string]} Label
 *
 * @typedef {object} Data
 * @property {boolean} isClock Periods are nanoseconds.
 * @property {number} unit What the periods were divided by.
 * @property {Label[]} labels
 * @property {number} count How many boxes there are.
 * @property {number[]} boxes Each before those on top of it: its label, its depth, its own samples and,
 *     if it has any, its own period.
 */

// In pixels.
const ROW = 18;
const NARROWEST = 0.7;
const NARROWEST_WITH_NAME = 24;

/** @param {string} id */
function element(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} text
 */
function textElement(tag, text) {
	const made = document.createElement(tag);
	made.textContent = text;
	return made;
}

/** The boxes as arrays by index. Those on top of box i are the indexes from i + 1 up to end[i]. */
class Tree {
	/** @param {Data} data */
	constructor({ count, boxes, unit }) {
		this.label = new Uint32Array(count);
		this.depth = new Uint32Array(count);
		this.parent = new Uint32Array(count);
		this.end = new Uint32Array(count);
		this.ownPeriod = new Float64Array(count);
		this.samples = new Float64Array(count);
		const lastAtDepth = [0];
		for (let box = 0, at = 0; box < count; box++) {
			this.label[box] = boxes[at++];
			this.depth[box] = boxes[at++];
			this.samples[box] = boxes[at++];
			this.ownPeriod[box] = this.samples[box] ? boxes[at++] * unit : 0;
			this.parent[box] = box ? lastAtDepth[this.depth[box] - 1] : 0;
			this.end[box] = box + 1;
			lastAtDepth[this.depth[box]] = box;
		}
		this.period = this.ownPeriod.slice();
		for (let box = count - 1; box > 0; box--) {
			const parent = this.parent[box];
			this.period[parent] += this.period[box];
			this.samples[parent] += this.samples[box];
			this.end[parent] = Math.max(this.end[parent], this.end[box]);
		}
	}
}

/** @type {Data} */
const data = JSON.parse(element("data").textContent ?? "");
const tree = new Tree(data);
const graph = element("graph");
const tip = element("tip");
const search = /** @type {HTMLInputElement} */ (element("search"));
const reset = /** @type {HTMLButtonElement} */ (element("reset"));

let zoomed = 0;
/** @type {boolean[]} By label; empty when nothing is searched for. */
let matches = [];

/**
 * @param {number} period
 * @param {number} whole
 */
function percent(period, whole = tree.period[0]) {
	return `${(whole ? (100 * period) / whole : 0).toFixed(2)}%`;
}

/** @param {number} period */
function amount(period) {
	if (!data.isClock) return `${period.toLocaleString("en")} events`;
	return period < 1e9 ? `${(period / 1e6).toFixed(1)} ms` : `${(period / 1e9).toFixed(2)} s`;
}

/**
 * @param {number} box
 * @param {number} left In pixels, like the width.
 * @param {number} width
 */
function boxElement(box, left, width) {
	const [name, , , colour] = data.labels[tree.label[box]];
	const made = textElement("div", width >= NARROWEST_WITH_NAME ? name : "");
	made.className = "box";
	made.classList.toggle("match", matches[tree.label[box]] === true);
	made.classList.toggle("below", box < zoomed);
	made.dataset.box = String(box);
	made.style.cssText = `left:${left}px;width:${width}px;bottom:${tree.depth[box] * ROW}px;--colour:${colour}`;
	return made;
}

/** Only boxes wide enough to see become elements, so the work depends on the window and not the profile. */
function draw() {
	const full = graph.clientWidth;
	const scale = full / (tree.period[zoomed] || 1);
	const drawn = document.createDocumentFragment();
	for (let box = zoomed; box > 0; ) {
		box = tree.parent[box];
		drawn.append(boxElement(box, 0, full));
	}
	const leftAtDepth = [];
	leftAtDepth[tree.depth[zoomed]] = 0;
	let rows = 1;
	for (let box = zoomed; box < tree.end[zoomed]; ) {
		const depth = tree.depth[box];
		const width = box === zoomed ? full : tree.period[box] * scale;
		/** @type {number} */
		const left = leftAtDepth[depth];
		leftAtDepth[depth] = left + width;
		leftAtDepth[depth + 1] = left;
		if (width >= NARROWEST) {
			drawn.append(boxElement(box, left, width));
			rows = Math.max(rows, depth + 1);
		}
		box = width >= NARROWEST ? box + 1 : tree.end[box];
	}
	graph.style.height = `${rows * ROW}px`;
	graph.replaceChildren(drawn);
	reset.disabled = zoomed === 0;
}

/** @param {number} box */
function zoom(box) {
	zoomed = box;
	tip.hidden = true;
	draw();
}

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

/** A sample counts once, however many of its frames match. */
function matchedPeriod() {
	let period = 0;
	for (let box = 0; box < data.count; ) {
		const isMatch = matches[tree.label[box]];
		period += isMatch ? tree.period[box] : 0;
		box = isMatch ? tree.end[box] : box + 1;
	}
	return period;
}

function find() {
	const fits = matcher(search.value);
	matches = search.value ? data.labels.map(([name], label) => label !== tree.label[0] && fits(name)) : [];
	element("matched").textContent = search.value ? `${percent(matchedPeriod())} match` : "";
	draw();
}

/** @param {Event} event */
function boxUnder({ target }) {
	return target instanceof HTMLElement && target.dataset.box ? Number(target.dataset.box) : undefined;
}

/** @param {number} box */
function describe(box) {
	const [name, binary, kind] = data.labels[tree.label[box]];
	const period = tree.period[box];
	const ofZoomed = zoomed && box > zoomed ? `, ${percent(period, tree.period[zoomed])} of the zoomed box` : "";
	return [
		name,
		`${percent(period)} of all${ofZoomed} · ${amount(period)} · ${tree.samples[box].toLocaleString("en")} samples`,
		`${percent(tree.ownPeriod[box])} in itself`,
		binary ? `${kind}, in ${binary}` : box ? kind : "",
	];
}

/** @param {MouseEvent} event */
function hover(event) {
	const box = boxUnder(event);
	tip.hidden = box === undefined;
	if (box === undefined) return;
	tip.replaceChildren(...describe(box).map((line) => textElement("div", line)));
	tip.style.left = "0";
	const below = event.clientY + 18;
	const fitsBelow = below + tip.offsetHeight < innerHeight;
	tip.style.top = `${fitsBelow ? below : event.clientY - tip.offsetHeight - 12}px`;
	tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8))}px`;
}

/** @param {KeyboardEvent} event */
function press(event) {
	if (event.key === "Escape" && search.value) {
		search.value = "";
		find();
	} else if (event.key === "Escape") {
		search.blur();
		zoom(0);
	} else if (event.key === "f" ? event.ctrlKey || event.metaKey : event.key === "/" && event.target !== search) {
		event.preventDefault();
		search.focus();
	}
}

function drawLegend() {
	const colours = new Map(data.labels.map(([, , kind, colour]) => [kind, colour]));
	for (const [kind, colour] of colours) {
		const entry = textElement("span", kind);
		entry.style.setProperty("--colour", colour);
		element("legend").append(entry);
	}
}

graph.addEventListener("click", (event) => zoom(boxUnder(event) ?? zoomed));
graph.addEventListener("mousemove", hover);
graph.addEventListener("mouseleave", () => (tip.hidden = true));
search.addEventListener("input", find);
reset.addEventListener("click", () => zoom(0));
addEventListener("keydown", press);
addEventListener("resize", draw);
drawLegend();
find();
