// Lists and tables of any length. Only the rows in view are elements.

/** In pixels, as in the style. */
const LIST_ROW = 24;

/** @template Item */
class List {
	/**
	 * @param {HTMLElement} body It scrolls, and takes the keys.
	 * @param {(item: Item) => HTMLElement} render
	 * @param {(item: Item) => void} onMove Is told where the reader has put the cursor.
	 */
	constructor(body, render, onMove = () => {}) {
		this.body = body;
		this.render = render;
		this.onMove = onMove;
		/** @type {Item[]} */
		this.items = [];
		/** @type {Item | undefined} */
		this.current = undefined;
		this.sheet = make("div", "sheet");
		body.append(this.sheet);
		body.tabIndex = 0;
		body.addEventListener("scroll", () => this.draw());
		const screenful = () => Math.max(1, Math.floor(body.clientHeight / LIST_ROW) - 1);
		onKeys(body, {
			ArrowUp: () => this.step(-1),
			ArrowDown: () => this.step(1),
			PageUp: () => this.step(-screenful()),
			PageDown: () => this.step(screenful()),
			Home: () => this.step(-this.items.length),
			End: () => this.step(this.items.length),
		});
	}

	/** @param {Item[]} items */
	show(items) {
		this.items = items;
		this.sheet.style.height = `${items.length * LIST_ROW}px`;
		this.body.setAttribute("aria-rowcount", String(items.length));
		this.draw();
	}

	draw() {
		const first = Math.max(0, Math.floor(this.body.scrollTop / LIST_ROW) - 4);
		const end = first + Math.ceil(this.body.clientHeight / LIST_ROW) + 9;
		this.body.removeAttribute("aria-activedescendant");
		const rows = this.items.slice(first, end).map((item, at) => {
			const row = this.render(item);
			row.style.top = `${(first + at) * LIST_ROW}px`;
			row.id = `${this.body.id}-${first + at}`;
			row.setAttribute("role", "row");
			row.setAttribute("aria-rowindex", String(first + at + 1));
			for (const cell of row.children) cell.setAttribute("role", "gridcell");
			row.classList.toggle("current", item === this.current);
			if (item === this.current) this.body.setAttribute("aria-activedescendant", row.id);
			return row;
		});
		fill(this.sheet, rows);
	}

	/**
	 * @param {MouseEvent} event
	 * @returns {Item | undefined}
	 */
	itemUnder({ clientY }) {
		return this.items[Math.floor((clientY - this.sheet.getBoundingClientRect().top) / LIST_ROW)];
	}

	/** @param {Item} item */
	moveTo(item) {
		this.current = item;
		const top = this.items.indexOf(item) * LIST_ROW;
		if (top >= 0) this.body.scrollTop = clamp(this.body.scrollTop, top + LIST_ROW - this.body.clientHeight, top);
		this.draw();
		this.onMove(item);
	}

	/** @param {number} rows */
	step(rows) {
		const at = this.current === undefined ? -1 : this.items.indexOf(this.current);
		if (this.items.length) this.moveTo(this.items[clamp(at + rows, 0, this.items.length - 1)]);
	}
}

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} style
 * @property {(item: number) => Node | string} cell
 * @property {(item: number) => number | string} key Numbers are sorted downwards at first, and strings upwards.
 */

/**
 * @param {string} title
 * @param {Profile} profile
 * @param {(item: number) => number} periodOf
 * @returns {Column}
 */
function shareColumn(title, profile, periodOf) {
	/** @param {number} item */
	const cell = (item) => {
		const share = profile.share(periodOf(item));
		const made = make("span", periodOf(item) ? "meter" : "meter faint", share);
		made.style.setProperty("--share", share);
		made.title = profile.amount(periodOf(item));
		return made;
	};
	return { title, style: "share", cell, key: periodOf };
}

/**
 * @param {string} title
 * @param {(item: number) => Label} labelOf
 * @returns {Column}
 */
function nameColumn(title, labelOf) {
	/** @param {number} item */
	const cell = (item) => {
		const { brief } = labelOf(item);
		const made = nameOf(labelOf(item));
		made.replaceChildren(...elided(brief, brief.lastIndexOf("::")));
		return made;
	};
	return { title, style: "function", cell, key: (item) => labelOf(item).brief };
}

/**
 * @param {Sources} sources
 * @returns {Column}
 */
function lineColumn({ lines }) {
	return {
		title: "Line",
		style: "place",
		cell: (line) => make("span", "name", ...elided(lines[line].name, lines[line].name.lastIndexOf(":"))),
		key: (line) => `${lines[line].file.name} ${String(lines[line].number).padStart(10)}`,
	};
}

/**
 * The end tells most, so the style shortens what comes before it.
 * @param {string} text
 * @param {number} end Where that starts, or -1.
 */
function elided(text, end) {
	const parts = end < 0 ? [text] : [text.slice(0, end), text.slice(end)];
	return parts.map((part, at) => make("span", at ? "end" : "", part));
}

/**
 * @param {string} title
 * @param {string} style
 * @param {(item: number) => string} textOf
 * @returns {Column}
 */
function textColumn(title, style, textOf) {
	return { title, style, cell: textOf, key: textOf };
}

/**
 * @param {(item: number) => number} countOf
 * @returns {Column}
 */
function samplesColumn(countOf) {
	return { title: "Samples", style: "count", cell: (item) => grouped(countOf(item)), key: countOf };
}

/** Its items are indexes. At first it is sorted by its first column. */
class Table {
	/**
	 * @param {string} id Of the element that it fills.
	 * @param {Column[]} columns
	 * @param {{onMove?: (item: number) => void, onOpen: (item: number) => void}} actions Without the first, a
	 *     single click opens a row.
	 */
	constructor(id, columns, { onMove, onOpen }) {
		this.columns = columns;
		this.sorting = { column: columns[0], isReversed: false };
		this.heads = columns.map((column) => make("button", column.style, column.title));
		this.note = make("p", "note");
		const body = make("div", "rows");
		body.id = `${id}-rows`;
		body.setAttribute("role", "grid");
		body.setAttribute("aria-label", columns.map(({ title }) => title).join(", "));
		/** @param {number} item */
		const render = (item) =>
			make("div", "row", ...columns.map(({ style, cell }) => make("div", style, cell(item))));
		this.list = new List(body, render, onMove);
		element(id).append(make("div", "head", ...this.heads), this.note, body);
		for (const [at, head] of this.heads.entries()) {
			head.tabIndex = -1; // s and r sort, so Tab need not stop at each
			head.addEventListener("click", () => {
				this.sortBy(columns[at]);
				body.focus();
			});
		}
		body.addEventListener("click", (event) => {
			const item = this.list.itemUnder(event);
			if (item === undefined) return;
			this.list.moveTo(item);
			if (!onMove || event.detail === 2) onOpen(item);
		});
		onKeys(body, {
			Enter: () => {
				const { items, current } = this.list;
				if (items.length) onOpen(items.find((item) => item === current) ?? items[0]);
			},
			s: () => this.sortBy(columns[(columns.indexOf(this.sorting.column) + 1) % columns.length]),
			r: () => this.sortBy(this.sorting.column),
		});
	}

	/** @param {Column} column The same one again turns the order round. */
	sortBy(column) {
		this.sorting = { column, isReversed: column === this.sorting.column && !this.sorting.isReversed };
		this.list.body.scrollTop = 0;
		this.show(this.list.items, this.note.textContent ?? "");
	}

	/**
	 * @param {number[]} items
	 * @param {string} note Shown if there are none.
	 */
	show(items, note) {
		const { column, isReversed } = this.sorting;
		const keyed = items.map((item) => ({ item, key: column.key(item), next: this.columns[1].key(item) }));
		const sign = isReversed ? -1 : 1;
		keyed.sort((a, b) => sign * compareKeys(a.key, b.key) || compareKeys(a.next, b.next) || a.item - b.item);
		const rises = (typeof keyed[0]?.key === "string") !== isReversed;
		for (const [at, head] of this.heads.entries())
			head.dataset.sorted = this.columns[at] !== column ? "" : rises ? "up" : "down";
		this.note.textContent = note;
		this.note.hidden = items.length > 0;
		this.list.show(keyed.map(({ item }) => item));
	}

	/** The item at the cursor. If that is gone, the cursor goes to the first. */
	settle() {
		const { list } = this;
		if (!list.items.some((item) => item === list.current)) {
			list.current = list.items[0];
			list.draw();
		}
		return list.current;
	}
}

/**
 * @param {number | string} a
 * @param {number | string} b
 */
function compareKeys(a, b) {
	return (a < b ? 1 : a > b ? -1 : 0) * (typeof a === "string" ? -1 : 1);
}
