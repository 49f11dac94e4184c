// Draws the flame graph that the page holds as JSON. Names only ever become text nodes.

/**
 * @typedef {[name: string, binary: string, kind: string, colour: string, brief?: string]} Label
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
const LETTER = 6.7;
const INSET = 4;
const NARROWEST = 1;
const NARROWEST_WITH_EDGE = 5;
const NARROWEST_WITH_NAME = 26;

const CALLERS_IN_VIEW = 3;
const KINDS = ["command", "function", "inlined", "generated", "kernel", "no symbol"];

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
const view = element("view");
const tip = element("tip");
const search = /** @type {HTMLInputElement} */ (element("search"));
const reset = /** @type {HTMLButtonElement} */ (element("reset"));

let zoomed = 0;
/** @type {{made: HTMLElement, first: number, end: number}[]} Each stands for the boxes from first up to end. */
let drawn = [];
/** At each index, how many of the boxes before it match the search. */
const matchesBefore = new Uint32Array(data.count + 1);

/**
 * @param {number} period
 * @param {number} whole
 */
function percent(period, whole = tree.period[0]) {
	return `${(whole ? (100 * period) / whole : 0).toFixed(2)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
	return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} period */
function amount(period) {
	if (!data.isClock) return counted(period, "event");
	return period < 1e9 ? `${(period / 1e6).toFixed(1)} ms` : `${(period / 1e9).toFixed(2)} s`;
}

/**
 * The innermost scope tells most, so the outer ones go first.
 * @param {string} name
 * @param {number} room In letters.
 */
function caption(name, room) {
	while (name.length > room && name.includes("::")) name = name.slice(name.indexOf("::") + 2);
	return name;
}

/**
 * @param {number} first
 * @param {number} end
 * @param {number} left In pixels, like the width.
 * @param {number} width
 */
function place(first, end, left, width) {
	const made = document.createElement("div");
	made.style.cssText = `left:${left}px;width:${width}px;bottom:${tree.depth[first] * ROW}px`;
	drawn.push({ made, first, end });
	return made;
}

/**
 * @param {number} box
 * @param {number} left
 * @param {number} width
 */
function drawBox(box, left, width) {
	const [name, , , colour, brief = name] = data.labels[tree.label[box]];
	const made = place(box, box + 1, left, width);
	made.className = box < zoomed ? "box below" : "box";
	made.dataset.box = String(box);
	made.style.setProperty("--colour", colour);
	made.classList.toggle("edged", width >= NARROWEST_WITH_EDGE);
	if (width < NARROWEST_WITH_NAME) return;
	const room = (width - 2 * INSET) / LETTER;
	const share = percent(tree.period[box]);
	made.classList.add("named");
	made.textContent = caption(brief, room);
	if (brief.length + share.length + 3 < room) made.dataset.share = share;
}

/**
 * Neighbours that are too narrow to draw become one grey bar, since a gap would mean their caller's own time.
 * @param {number} first
 * @param {number} left
 * @param {number} scale Pixels for each unit of period.
 * @returns {[end: number, width: number]}
 */
function drawCrumbs(first, left, scale) {
	let end = first;
	let width = 0;
	for (; end < tree.end[tree.parent[first]] && tree.period[end] * scale < NARROWEST; end = tree.end[end])
		width += tree.period[end] * scale;
	if (width >= NARROWEST) place(first, end, left, width).className = "crumbs";
	return [end, width];
}

function markMatches() {
	graph.classList.toggle("searched", search.value !== "");
	for (const { made, first, end } of drawn) made.classList.toggle("match", matchesBefore[end] > matchesBefore[first]);
}

/** Only boxes wide enough to see become elements, so the work depends on the window and not the profile. */
function draw() {
	const full = graph.clientWidth;
	const scale = full / (tree.period[zoomed] || 1);
	drawn = [];
	for (let box = zoomed; box > 0; box = tree.parent[box]) drawBox(tree.parent[box], 0, full);
	drawBox(zoomed, 0, full);
	const leftAtDepth = new Map([[tree.depth[zoomed] + 1, 0]]);
	for (let box = zoomed + 1; box < tree.end[zoomed]; ) {
		const depth = tree.depth[box];
		const left = leftAtDepth.get(depth) ?? 0;
		let width = tree.period[box] * scale;
		if (width >= NARROWEST) drawBox(box++, left, width);
		else [box, width] = drawCrumbs(box, left, scale);
		leftAtDepth.set(depth, left + width).set(depth + 1, left);
	}
	markMatches();
	const all = document.createDocumentFragment();
	for (const { made } of drawn) all.append(made);
	graph.style.height = `${drawn.reduce((rows, { first }) => Math.max(rows, tree.depth[first] + 1), 0) * ROW}px`;
	graph.replaceChildren(all);
	reset.disabled = zoomed === 0;
}

/** @param {number} box */
function zoom(box) {
	zoomed = box;
	tip.hidden = true;
	draw();
	// The view is reversed, so it scrolls from 0 at the root to negative numbers above.
	view.scrollTop = -Math.max(0, tree.depth[box] - CALLERS_IN_VIEW) * ROW;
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

/**
 * Returns the period that matches. A sample counts once, however many of its frames do.
 * @param {boolean[]} matches By label.
 */
function countMatches(matches) {
	let period = 0;
	for (let box = 1, countedUpTo = 0; box < data.count; box++) {
		const isMatch = matches[tree.label[box]];
		matchesBefore[box + 1] = matchesBefore[box] + (isMatch ? 1 : 0);
		if (isMatch && box >= countedUpTo) {
			period += tree.period[box];
			countedUpTo = tree.end[box];
		}
	}
	return period;
}

function find() {
	const fits = matcher(search.value);
	const matches = data.labels.map(
		([name, , , , brief]) => search.value !== "" && (fits(name) || (brief !== undefined && fits(brief))),
	);
	const period = countMatches(matches);
	element("matched").textContent = search.value ? `${percent(period)} match` : "";
	markMatches();
}

/** @param {Event} event */
function boxUnder({ target }) {
	return target instanceof HTMLElement && target.dataset.box ? Number(target.dataset.box) : undefined;
}

/** @param {number} box */
function describe(box) {
	const [name, binary, kind, , brief = name] = data.labels[tree.label[box]];
	const period = tree.period[box];
	const ofZoomed = zoomed && box > zoomed ? `, ${percent(period, tree.period[zoomed])} of the zoomed box` : "";
	return [
		brief,
		`${percent(period)} of all${ofZoomed} · ${amount(period)} · ${counted(tree.samples[box], "sample")}`,
		`${percent(tree.ownPeriod[box])} in itself`,
		binary ? `${kind}, in ${binary}` : box ? kind : "",
		brief === name ? "" : name,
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
	for (const [kind, colour] of [...colours].sort(([a], [b]) => KINDS.indexOf(a) - KINDS.indexOf(b))) {
		const entry = textElement("span", kind);
		entry.style.setProperty("--colour", colour);
		element("legend").append(entry);
	}
}

graph.addEventListener("click", (event) => {
	const box = boxUnder(event);
	if (box !== undefined) zoom(box);
});
graph.addEventListener("mousemove", hover);
graph.addEventListener("mouseleave", () => (tip.hidden = true));
search.addEventListener("input", find);
reset.addEventListener("click", () => zoom(0));
addEventListener("keydown", press);
addEventListener("resize", draw);
drawLegend();
draw();
// A browser may fill in the search again when the page is reloaded.
if (search.value) find();
