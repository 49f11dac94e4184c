// Elements and figures. Whatever comes from the recording only ever becomes a text node.

/** @param {string} id */
function element(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
	const made = document.createElement(tag);
	if (className) made.className = className;
	made.append(...children);
	return made;
}

/**
 * For more than a call can take as arguments.
 * @param {Element} parent
 * @param {Node[]} children
 */
function fill(parent, children) {
	const all = document.createDocumentFragment();
	for (const child of children) all.append(child);
	parent.replaceChildren(all);
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
	return Math.max(least, Math.min(value, most));
}

/**
 * @param {number} part
 * @param {number} whole
 */
function percent(part, whole) {
	return `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;
}

/** @param {number} fraction */
function signed(fraction) {
	return `${fraction < 0 ? "-" : "+"}${Math.abs(100 * fraction).toFixed(1)}%`;
}

/**
 * Intl would do this, but takes longer to start than the page does.
 * @param {number} count
 */
function grouped(count) {
	return String(Math.round(count * 10) / 10).replace(/\B(?=(\d{3})+(\.|$))/g, ",");
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
	return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} nanoseconds */
function duration(nanoseconds) {
	if (nanoseconds && nanoseconds < 1e5) return `${(nanoseconds / 1e3).toFixed(1)} µs`;
	return nanoseconds < 1e9 ? `${(nanoseconds / 1e6).toFixed(1)} ms` : `${(nanoseconds / 1e9).toFixed(2)} s`;
}

/**
 * A point in time, in the unit that suits the span, and with the digits that tell steps apart.
 * @param {number} nanoseconds
 * @param {number} span
 * @param {number} step
 */
function moment(nanoseconds, span, step) {
	const thousands = clamp(Math.floor(Math.log10(span) / 3), 0, 3);
	const digits = clamp(Math.ceil(3 * thousands - Math.log10(step) - 1e-9), 0, 9);
	return `${(nanoseconds / 1000 ** thousands).toFixed(digits)} ${["ns", "µs", "ms", "s"][thousands]}`;
}

/**
 * Whether the browser should keep a key for itself.
 * @param {KeyboardEvent} event
 */
function isShortcut({ ctrlKey, metaKey, altKey }) {
	return ctrlKey || metaKey || altKey;
}

/**
 * Has the target act on keys, by their names. Those with Shift are "Shift+ArrowLeft" if such a name is given.
 * @param {HTMLElement} target
 * @param {Record<string, () => void>} actions
 */
function onKeys(target, actions) {
	target.addEventListener("keydown", (event) => {
		const action = (event.shiftKey && actions[`Shift+${event.key}`]) || actions[event.key];
		if (!action || isShortcut(event)) return;
		event.preventDefault();
		event.stopPropagation();
		action();
	});
}

/**
 * @param {(Node | string)[]} lines
 * @param {number} x In the window, like y.
 * @param {number} y
 */
function showTip(lines, x, y) {
	const tip = element("tip");
	tip.replaceChildren(...lines.filter(Boolean).map((line) => (line instanceof Node ? line : make("div", "", line))));
	tip.hidden = false;
	tip.style.left = "0";
	const { offsetWidth, offsetHeight } = tip;
	tip.style.top = `${y + 18 + offsetHeight < innerHeight ? y + 18 : Math.max(0, y - offsetHeight - 14)}px`;
	tip.style.left = `${clamp(x + 12, 0, innerWidth - offsetWidth - 8)}px`;
}

function hideTip() {
	element("tip").hidden = true;
}

/**
 * perfwick's findings come without a capital or a full stop. One that starts with a path or a flag stays so.
 * @param {string} clause
 */
function sentence(clause) {
	return `${clause.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase())}.`;
}
