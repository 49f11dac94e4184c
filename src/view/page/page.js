// Draws the flame graph that the page holds as JSON. Names only ever become text nodes.

/**
 * @typedef {[name: string, binary: string, kind: string, colour: string, brief?: string]} Label
 *
 * @typedef {object} Graph
 * @property {number} unit What the periods were divided by.
 * @property {number} count How many boxes there are.
 * @property {number[]} boxes Each before those on top of it: its label, its depth, its own samples and,
 *     if it has any, its own period.
 *
 * @typedef {object} Diff
 * @property {[before: number, after: number]} runs
 * @property {boolean} isJudged There are runs enough to tell noise.
 * @property {[name: string, colour: string][]} shades
 * @property {number} same The shade of what did not change.
 * @property {Graph} before The same boxes, with the baseline's weights.
 * @property {number[]} changes For each box: its shade, and in thousandths its net change and its spread
 *     before and after.
 *
 * @typedef {object} Data
 * @property {boolean} isClock Periods are nanoseconds.
 * @property {Label[]} labels
 * @property {Graph} graph
 * @property {Diff} [diff]
 */

// In pixels.
const ROW = 18;
const LETTER = 6.7;
const INSET = 4;
const NARROWEST = 1;
const NARROWEST_WITH_EDGE = 5;
const NARROWEST_WITH_NAME = 26;

const CALLERS_IN_VIEW = 3;
const NUMBERS_IN_A_CHANGE = 4;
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
	/**
	 * @param {Graph} graph
	 * @param {number} runs Periods become the mean of this many.
	 */
	constructor({ count, boxes, unit }, runs = 1) {
		this.runs = runs;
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
			this.ownPeriod[box] = this.samples[box] ? (boxes[at++] * unit) / runs : 0;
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
const { diff } = data;
const after = new Tree(data.graph, diff?.runs[1]);
const before = diff ? new Tree(diff.before, diff.runs[0]) : after;
const graph = element("graph");
const view = element("view");
const tip = element("tip");
const search = /** @type {HTMLInputElement} */ (element("search"));
const reset = /** @type {HTMLButtonElement} */ (element("reset"));

/** The one that gives the widths. */
let tree = after;
let zoomed = 0;
/** @type {{made: HTMLElement, first: number, end: number}[]} Each stands for the boxes from first up to end. */
let drawn = [];
/** At each index, how many of the boxes before it match the search. */
const matchesBefore = new Uint32Array(data.graph.count + 1);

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
	return `${count.toLocaleString("en", { maximumFractionDigits: 1 })} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} period */
function amount(period) {
	if (!data.isClock) return counted(period, "event");
	return period < 1e9 ? `${(period / 1e6).toFixed(1)} ms` : `${(period / 1e9).toFixed(2)} s`;
}

/** @param {number} fraction */
function signed(fraction) {
	return `${fraction < 0 ? "-" : "+"}${Math.abs(100 * fraction).toFixed(1)}%`;
}

/**
 * @param {Diff} diff
 * @param {number} box
 */
function changeOf({ changes, shades, same }, box) {
	const [shade, net, ...spreads] = changes.slice(box * NUMBERS_IN_A_CHANGE, (box + 1) * NUMBERS_IN_A_CHANGE);
	const fate = !before.samples[box] ? "new" : !after.samples[box] ? "gone" : "";
	return {
		colour: shades[shade][1],
		shade: shades[shade][0],
		isSame: shade === same,
		fate,
		raw: fate || signed(after.period[box] / before.period[box] - 1),
		net: fate || signed(net / 1000),
		spreads: spreads.map((spread) => `${(spread / 10).toFixed(1)}%`),
	};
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
	const change = diff && changeOf(diff, box);
	const made = place(box, box + 1, left, width);
	made.className = box < zoomed ? "box below" : "box";
	made.dataset.box = String(box);
	made.style.setProperty("--colour", change?.colour ?? colour);
	made.classList.toggle("edged", width >= NARROWEST_WITH_EDGE);
	if (width < NARROWEST_WITH_NAME) return;
	const room = (width - 2 * INSET) / LETTER;
	const share = !change ? percent(tree.period[box]) : change.isSame ? "" : change.net;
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

/** Keeps the zoom, or as much of it as the other side has. */
function switchSides() {
	tree = tree === after ? before : after;
	element("side").setAttribute("aria-pressed", String(tree === before));
	while (zoomed && !tree.period[zoomed]) zoomed = tree.parent[zoomed];
	tip.hidden = true;
	draw();
	find();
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
	for (let box = 1, countedUpTo = 0; box < data.graph.count; box++) {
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
function describeCost(box) {
	const period = tree.period[box];
	const ofZoomed = zoomed && box > zoomed ? `, ${percent(period, tree.period[zoomed])} of the zoomed box` : "";
	return [
		`${percent(period)} of all${ofZoomed} · ${amount(period)} · ${counted(tree.samples[box], "sample")}`,
		`${percent(tree.ownPeriod[box])} in itself`,
	];
}

/**
 * @param {Diff} diff
 * @param {number} box
 */
function describeChange(diff, box) {
	const { shade, isSame, fate, raw, net, spreads } = changeOf(diff, box);
	const [was, is] = [before, after].map(
		({ period, runs }, side) => amount(period[box]) + (runs > 1 && period[box] ? ` ± ${spreads[side]}` : ""),
	);
	const verdict = isSame ? shade : shade.endsWith("the rest") ? "beyond noise, with the rest" : "beyond noise";
	return [
		`${was} before · ${is} after`,
		diff.isJudged ? `${raw}${box && !fate ? `, net ${net}` : ""} · ${verdict}` : raw,
		`in itself: ${amount(before.ownPeriod[box])} before · ${amount(after.ownPeriod[box])} after`,
	];
}

/** @param {number} box */
function describe(box) {
	const [name, binary, kind, , brief = name] = data.labels[tree.label[box]];
	return [
		brief,
		...(diff ? describeChange(diff, box) : describeCost(box)),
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
	} else if (diff && event.key === "b" && !event.ctrlKey && !event.metaKey && event.target !== search) {
		switchSides();
	}
}

function kindsInUse() {
	const colours = new Map(data.labels.map(([, , kind, colour]) => [kind, colour]));
	return [...colours].sort(([a], [b]) => KINDS.indexOf(a) - KINDS.indexOf(b));
}

/** @param {Diff} diff */
function shadesInUse({ changes, shades }) {
	const used = new Set(changes.filter((_, at) => at % NUMBERS_IN_A_CHANGE === 0));
	return shades.filter((_, shade) => used.has(shade));
}

function drawLegend() {
	for (const [kind, colour] of diff ? shadesInUse(diff) : kindsInUse()) {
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
element("side").addEventListener("click", switchSides);
addEventListener("keydown", press);
addEventListener("resize", draw);
document.body.classList.toggle("diff", diff !== undefined);
drawLegend();
draw();
// A browser may fill in the search again when the page is reloaded.
if (search.value) find();
