// The flame graph or its inverse, with its zoom and its cursor.

const CALLERS_IN_VIEW = 3;

class GraphView {
	/**
	 * @param {Page} page
	 * @param {HTMLElement} panel
	 * @param {boolean} isInverted It hangs from the functions that samples were taken in.
	 */
	constructor(page, panel, isInverted) {
		this.page = page;
		this.panel = panel;
		this.isInverted = isInverted;
		this.canvas = make("canvas", "");
		this.boxes = make("div", "");
		this.outline = make("div", "outline");
		this.sheet = make("div", "sheet", this.canvas, this.boxes, this.outline);
		panel.append(this.sheet);
		/** @type {Sums | undefined} Those that the branches were made of. */
		this.sums = undefined;
		/** @type {Branch} */
		this.root = new CalleeBranch(page.profile.tree, page.profile.sums);
		this.zoomed = this.root;
		/** What the reader zoomed to. A selection that lacks it shows a caller, but it may come back. */
		this.wanted = this.root;
		/** @type {number | undefined} The label of the one function that the inverted graph is about. */
		this.subject = undefined;
		/** @type {Cell[][]} */
		this.rows = [];
		this.drawn = { first: 0, end: 0 };
		/** @type {Branch | undefined} */
		this.cursor = undefined;
		this.listen();
	}

	listen() {
		const { panel, sheet } = this;
		sheet.addEventListener("click", (event) => {
			const cell = this.cellUnder(event);
			this.cursor = undefined;
			if (cell) this.zoom((cell.crumbs && cell.branch.parent) || cell.branch);
		});
		sheet.addEventListener("mousemove", (event) => this.point(this.cellUnder(event), event));
		sheet.addEventListener("mouseleave", () => this.point(undefined));
		panel.addEventListener("blur", () => this.point(undefined));
		panel.addEventListener("scroll", () => {
			const { first, end } = this.rowsInView(0);
			if (first < this.drawn.first || end > this.drawn.end) this.draw();
		});
		const up = this.isInverted ? -1 : 1;
		onKeys(panel, {
			ArrowUp: () => this.step(up, 0),
			ArrowDown: () => this.step(-up, 0),
			ArrowLeft: () => this.step(0, -1),
			ArrowRight: () => this.step(0, 1),
			Enter: () => this.zoom(this.cursor ?? this.zoomed),
			Backspace: () => this.zoom(this.zoomed.parent ?? this.root),
			n: () => this.nextMatch(1),
			N: () => this.nextMatch(-1),
			f: () => this.page.showFunction((this.cursor ?? this.zoomed).label),
		});
	}

	grow() {
		const { profile } = this.page;
		if (this.sums === profile.sums) return;
		this.sums = profile.sums;
		this.root =
			this.isInverted && profile instanceof TimedProfile
				? CallerBranch.root(profile, this.subject)
				: new CalleeBranch(profile.tree, this.sums);
		this.zoomed = counterpart(this.root, this.wanted);
		this.cursor = this.cursor && counterpart(this.root, this.cursor);
	}

	update() {
		this.grow();
		this.rows = layOut(this.zoomed, this.sheet.clientWidth);
		this.sheet.style.height = `${this.rows.length * ROW}px`;
		this.draw();
		this.point(undefined);
	}

	/** @param {number} depth */
	topOf(depth) {
		return (this.isInverted ? depth : this.rows.length - 1 - depth) * ROW;
	}

	/**
	 * The upright graph's panel is reversed, so it scrolls from 0 at the root to negative numbers above.
	 * @param {number} spare
	 */
	rowsInView(spare) {
		const hidden = Math.abs(this.panel.scrollTop);
		return {
			first: Math.max(0, Math.floor(hidden / ROW) - 1 - spare),
			end: Math.min(this.rows.length, Math.ceil((hidden + this.panel.clientHeight) / ROW) + spare),
		};
	}

	draw() {
		this.drawn = this.rowsInView(SPARE_ROWS);
		const { first, end } = this.drawn;
		const top = this.topOf(this.isInverted ? first : end - 1);
		const [width, height] = [this.sheet.clientWidth, (end - first) * ROW];
		this.canvas.style.cssText = `top:${top}px;width:${width}px;height:${height}px`;
		const context = prepare(this.canvas, width, height);
		const painter = new Painter(this.page.profile, this.page.palette, this.zoomed);
		const made = [];
		for (let depth = first; depth < end; depth++) {
			for (const cell of this.rows[depth]) {
				if (cell.width >= NARROWEST_WITH_MARK) made.push(painter.make(cell, this.topOf(depth)));
				else painter.paint(context, cell, this.topOf(depth) - top);
			}
		}
		fill(this.boxes, made);
	}

	/** @param {Branch} wanted */
	zoom(wanted) {
		if (!wanted.parent && this.subject !== undefined) this.setSubject(undefined);
		const branch = wanted.parent ? wanted : this.root;
		this.wanted = this.zoomed = branch;
		this.rows = layOut(branch, this.sheet.clientWidth);
		this.sheet.style.height = `${this.rows.length * ROW}px`;
		this.panel.scrollTop = (this.isInverted ? 1 : -1) * Math.max(0, branch.depth - CALLERS_IN_VIEW) * ROW;
		this.draw();
		this.moveTo(this.cursor && (this.cellOf(this.cursor) ?? this.cellOf(branch)));
		this.page.updateTools();
	}

	/** @param {number | undefined} label */
	setSubject(label) {
		this.subject = label;
		this.sums = this.cursor = undefined;
		this.grow();
	}

	/** @param {number} label */
	showPathsTo(label) {
		this.setSubject(label);
		this.zoom(this.root.children()[0] ?? this.root);
	}

	/** @param {MouseEvent} event */
	cellUnder({ clientX, clientY }) {
		const { left, top } = this.sheet.getBoundingClientRect();
		const row = Math.floor((clientY - top) / ROW);
		const x = clientX - left;
		const cells = this.rows[this.isInverted ? row : this.rows.length - 1 - row];
		return cells?.find((cell) => cell.left <= x && x < cell.left + cell.width);
	}

	/** @param {Branch} branch */
	cellOf(branch) {
		return this.rows[branch.depth]?.find((cell) => cell.branch === branch && !cell.crumbs);
	}

	/**
	 * Outlines a cell, and tells of it.
	 * @param {Cell | undefined} cell
	 * @param {MouseEvent} [event] Without it, the cell is brought into view.
	 */
	point(cell, event) {
		this.outline.hidden = !cell;
		this.sheet.classList.toggle("pointed", cell !== undefined);
		hideTip();
		if (!cell) return;
		this.outline.style.cssText = `left:${cell.left}px;width:${cell.width}px;top:${this.topOf(cell.branch.depth)}px`;
		if (!event) this.outline.scrollIntoView({ block: "nearest" });
		const { left, top } = this.outline.getBoundingClientRect();
		const [x, y] = event ? [event.clientX, event.clientY] : [left, top + ROW / 2];
		showTip(describe(this.page.profile, cell, this.zoomed), x, y);
		if (!event)
			element("spoken").textContent = [...element("tip").children].map((line) => line.textContent).join(". ");
	}

	/** @param {Cell | undefined} cell */
	moveTo(cell) {
		this.cursor = cell?.branch;
		this.point(cell);
	}

	/**
	 * @param {number} outward 1 for the widest child, -1 for the parent.
	 * @param {number} sideways
	 */
	step(outward, sideways) {
		const from = (this.cursor && this.cellOf(this.cursor)) ?? this.rows[this.zoomed.depth][0];
		const row = (this.rows[from.branch.depth + outward] ?? []).filter((cell) => !cell.crumbs);
		if (sideways) this.moveTo(row[row.indexOf(from) + sideways] ?? from);
		else if (outward < 0) this.moveTo(row.find((cell) => cell.branch === from.branch.parent) ?? from);
		else this.moveTo(widestFirst(row.filter((cell) => cell.branch.parent === from.branch))[0] ?? from);
	}

	/** @param {number} direction */
	nextMatch(direction) {
		const byLabel = this.page.profile.matches?.byLabel;
		const cells = widestFirst(
			this.rows.slice(1).flatMap((row) => row.filter((cell) => !cell.crumbs && byLabel?.[cell.branch.label])),
		);
		const at = cells.findIndex((cell) => cell.branch === this.cursor);
		if (cells.length) this.moveTo(cells[at < 0 ? 0 : (at + direction + cells.length) % cells.length]);
	}

	focus() {
		this.panel.focus();
	}
}

/** @param {Cell[]} cells */
function widestFirst(cells) {
	return cells.sort((a, b) => b.width - a.width);
}
