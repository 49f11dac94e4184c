// Lays a graph out and draws it. Boxes with room for a mark or a name are elements; the many others are painted.

// In pixels.
const ROW = 19;
const LETTER = 6.7;
const NARROWEST = 1;
const NARROWEST_WITH_EDGE = 4;
const NARROWEST_WITH_MARK = 15;
const NARROWEST_WITH_NAME = 25;
/** How many rows are drawn beyond either end of the view. */
const SPARE_ROWS = 12;

/**
 * @typedef {object} Cell
 * @property {Branch} branch
 * @property {number} left
 * @property {number} width
 * @property {Branch[]} [crumbs] It stands for these neighbours, each of which is too narrow to draw.
 */

/**
 * Crumbs become one grey bar, since a gap would mean their parent's own time.
 * @param {Cell} parent
 * @param {number} scale Pixels for each unit of period.
 * @param {Cell[]} row
 */
function layOutChildren({ branch: parent, left }, scale, row) {
	/** @type {Cell | undefined} */
	let bar;
	for (const branch of parent.children()) {
		const width = branch.period * scale;
		if (width >= NARROWEST) {
			bar = undefined;
			row.push({ branch, left, width, crumbs: undefined });
		} else if (bar) {
			bar.width += width;
			bar.crumbs?.push(branch);
		} else {
			bar = { branch, left, width, crumbs: [branch] };
			row.push(bar);
		}
		left += width;
	}
}

/**
 * The cells by depth, each row from left to right.
 * @param {Branch} zoomed
 * @param {number} width
 */
function layOut(zoomed, width) {
	/** @type {Cell[][]} */
	const rows = [];
	for (let branch = /** @type {Branch | undefined} */ (zoomed); branch; branch = branch.parent)
		rows.push([{ branch, left: 0, width, crumbs: undefined }]);
	rows.reverse();
	for (;;) {
		/** @type {Cell[]} */
		const row = [];
		for (const cell of rows[rows.length - 1]) if (!cell.crumbs) layOutChildren(cell, width / zoomed.period, row);
		const visible = row.filter((cell) => cell.width >= NARROWEST);
		if (!visible.length) return rows;
		rows.push(visible);
	}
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

/** Draws cells as a profile, its search and a theme have them now. */
class Painter {
	/**
	 * @param {Profile} profile
	 * @param {Palette} palette
	 * @param {Branch} zoomed
	 */
	constructor(profile, palette, zoomed) {
		this.profile = profile;
		this.palette = palette;
		this.zoomed = zoomed;
		this.comparison = profile instanceof ComparedProfile ? profile.comparison : undefined;
		this.shades = this.comparison?.data.shades.map(([, colour]) => palette.shade(colour)) ?? [];
		this.matchColour = palette.named("match");
		this.crumbColour = palette.named("crumbs");
	}

	/** @param {Cell} cell */
	isMatch({ branch, crumbs }) {
		const { matches } = this.profile;
		if (!matches || !branch.parent) return false;
		return crumbs ? crumbs.some((crumb) => crumb.holdsMatch(matches)) : matches.byLabel[branch.label] > 0;
	}

	/**
	 * @param {Cell} cell
	 * @param {boolean} isMatch
	 */
	colour({ branch, crumbs }, isMatch) {
		if (isMatch) return this.matchColour;
		if (crumbs) return this.crumbColour;
		if (this.comparison) return this.shades[this.comparison.shadeOf(branch.box)];
		return this.palette.of(this.profile.labels[branch.label]);
	}

	/**
	 * @param {CanvasRenderingContext2D} context
	 * @param {Cell} cell
	 * @param {number} top
	 */
	paint(context, cell, top) {
		const isMatch = this.isMatch(cell);
		// Only a part of what a bar stands for may match.
		context.globalAlpha = this.profile.matches && (!isMatch || cell.crumbs) ? 0.4 : 1;
		context.fillStyle = this.colour(cell, isMatch);
		const left = Math.round(cell.left);
		const edge = cell.width >= NARROWEST_WITH_EDGE ? 1 : 0;
		context.fillRect(left, top, Math.round(cell.left + cell.width) - left - edge, ROW - 1);
	}

	/** @param {Branch} branch */
	figure({ box, period }) {
		const change = this.comparison?.changeOf(box);
		return !change ? this.profile.share(period) : change.isSame ? "" : change.net;
	}

	/**
	 * @param {Cell} cell
	 * @param {number} top
	 */
	make(cell, top) {
		const { branch, crumbs, left, width } = cell;
		const { brief, kind } = this.profile.labels[branch.label];
		const isMatch = this.isMatch(cell);
		const made = make("div", crumbs ? "crumbs" : `box kind-${KINDS[kind][0]}`);
		made.style.cssText = `left:${left}px;width:${width}px;top:${top}px;--fill:${this.colour(cell, isMatch)}`;
		if (isMatch) made.classList.add("match");
		else if (this.profile.matches || branch.depth < this.zoomed.depth) made.classList.add("aside");
		if (crumbs || width < NARROWEST_WITH_NAME) return made;
		const room = width / LETTER - (kind === "function" ? 1 : 3);
		const figure = this.figure(branch);
		if (room < 2) made.classList.add("tight");
		made.textContent = caption(brief, room);
		if (brief.length + figure.length + 3 < room) made.dataset.figure = figure;
		return made;
	}
}
