// SPDX-License-Identifier: GPL-2.0
/*
 * Draws the tracks that timeline_data.c wrote. Times are nanoseconds since data.origin. Names come
 * from the traced programs, so they only ever go into text nodes and onto the canvas.
 */
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

/* As in model/tracks.h, timeline.h and density.c. */
const STYLE = { UNSURE: 2, WAITING: 4, QUEUED: 5 };
const SHAPE = { BOX: 0, TICK: 1, LABEL: 2, LINE: 3, VALUE: 4 };
const OTHER_OWNER = 31, FIRST_OWNER = 32, FIRST_NAME = 44;
const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_";

const PALETTE = ["#6fa8f5", "#f5b84f", "#b79af0", "#4fc9b8", "#f291b7", "#b5cf5b",
	"#7fd4f2", "#d9a57f", "#93a0e8", "#e6d77a", "#8fcf9c", "#d7a3d9"];
/* For slices that are coloured by name, where the first palette stands for processes. */
const PALE_PALETTE = ["#c3cbe0", "#dccbb8", "#bcd8d0", "#d9c2d6", "#ccd6b4", "#b7cfdc"];
const AXIS_HEIGHT = 26, GROUP_HEIGHT = 21, ROW_HEIGHT = 19, WAIT_HEIGHT = 6, CHART_HEIGHT = 24;
const PADDING = 2, MAX_ROWS = 6, SHORTEST_VIEW = 100, LEAST_LINE_GAP = 8;

/* Texts */

function durationText(ns) {
	const units = ["ns", "us", "ms", "s"];
	let unit = 0;

	for (; ns >= 999.5 && unit < 3; unit++)
		ns /= 1000;
	return ns.toFixed(!unit || ns >= 99.95 ? 0 : ns < 9.995 ? 2 : 1) + units[unit];
}

/* In seconds, as the tables and --from have it. */
function timeText(time, decimals = 6) {
	const ns = BigInt(data.shownOrigin) + BigInt(Math.round(time));
	const unit = BigInt(10 ** (9 - decimals));
	const rounded = ((ns < 0 ? -ns : ns) + unit / BigInt(2)) / unit;
	const digits = String(rounded).padStart(decimals + 1, "0"), point = digits.length - decimals;

	return (ns < 0 ? "-" : "") + digits.slice(0, point) + (decimals ? "." : "") + digits.slice(point);
}

function element(tag, className, ...children) {
	const node = document.createElement(tag);

	node.className = className;
	node.append(...children);
	return node;
}

function withPid(name, pid) {
	return pid < 0 ? name : `${name} (${pid})`;
}

function colourOf(index) {
	if (index >= FIRST_NAME && data.owners.length)
		return PALE_PALETTE[index % PALE_PALETTE.length];
	if (index >= FIRST_OWNER)
		return PALETTE[(index - FIRST_OWNER) % PALETTE.length];
	return index === OTHER_OWNER ? "#9aa3b2" : data.tints[index][1];
}

/* Tracks */

/* Slices that overlap go into further rows. A part stays in the row of the slice that it is in. */
function unpack(track) {
	const numbers = track.slices, rowEnds = [], lastInRow = [];
	let from = 0;

	track.slices = [];
	for (let i = 0; i < numbers.length; i += 6) {
		const look = numbers[i + 2];
		const slice = {
			from: from += numbers[i], to: from + numbers[i + 1], labelTo: Infinity, row: 0,
			colour: look & 63, style: look >> 6 & 7, shape: look >> 9 & 7, failed: look >> 13 & 1,
			strings: numbers.slice(i + 3, i + 6).map(index => data.strings[index]),
		};

		if (look >> 12 & 1) {
			const fits = rowEnds.map(end => end >= slice.to ? end : Infinity);

			slice.row = Math.max(fits.indexOf(Math.min(...fits)), 0);
			if (lastInRow[slice.row])
				lastInRow[slice.row].labelTo = Math.min(lastInRow[slice.row].labelTo, slice.from);
		} else if (slice.shape === SHAPE.BOX) {
			const free = rowEnds.findIndex(end => end <= slice.from);

			slice.row = free >= 0 ? free : Math.min(rowEnds.length, MAX_ROWS - 1);
			rowEnds[slice.row] = Math.max(rowEnds[slice.row] || -Infinity, slice.to);
			lastInRow[slice.row] = slice;
		}
		track.slices.push(slice);
	}
	track.shape = track.slices.length && track.slices.every(s => s.shape === track.slices[0].shape) ?
		track.slices[0].shape : SHAPE.BOX;
	track.rowHeight = track.waitsFor ? WAIT_HEIGHT : track.shape === SHAPE.VALUE ? CHART_HEIGHT : ROW_HEIGHT;
	track.slicesHeight = track.slices.length ? Math.max(rowEnds.length, 1) * track.rowHeight : 0;
	track.height = Math.max(track.slicesHeight + (track.levels ? CHART_HEIGHT : 0), 14) + 2 * PADDING;
	track.label = track.isRest ? `other ${track.category} tracks` : track.name;
}

/* The lines of the timeline: each group's heading, its tracks, and after each track its waits. */
function arrange() {
	const groups = new Map(), ids = new Set(data.tracks.map(track => track.id));

	for (const track of data.tracks) {
		const title = track.isRest ? "Tracks that share a row" : withPid(track.group, track.pid);

		unpack(track);
		if (!groups.has(title))
			groups.set(title, { title, tracks: [], height: GROUP_HEIGHT, isOpen: true });
		groups.get(title).tracks.push(track);
	}
	for (const group of groups.values()) {
		const all = group.tracks.sort((a, b) => a.order - b.order);

		for (const track of all.filter(track => track.waitsFor)) {
			track.label = ids.has(track.waitsFor) ? "   waiting" : `waiting for ${track.name}`;
			if (!track.slices.length)
				track.label += `, 0 to ${Math.ceil(track.peak)}`;
		}
		group.tracks = all.filter(track => !ids.has(track.waitsFor))
			.flatMap(track => [track, ...all.filter(other => other.waitsFor === track.id)]);
		group.order = all.some(track => track.category === "frame") ? -1 :
			all[0].isRest ? Infinity : all[0].order;
	}
	return [...groups.values()].sort((a, b) => a.order - b.order);
}

function hull(tracks) {
	const from = Math.max(Math.min(...tracks.map(track => track.from)), 0);
	const to = Math.min(Math.max(...tracks.map(track => track.to)), data.length);
	const margin = Math.max((to - from) / 200, SHORTEST_VIEW / 2);

	return to < from ? { from: 0, to: data.length } : { from: from - margin, to: to + margin };
}

const groups = arrange();
const whole = hull([{ from: 0, to: data.length }]);
const busyTracks = data.tracks.filter(track => !track.isContext);
const home = busyTracks.length ? hull(busyTracks) : whole;
const view = { ...home };
const canvas = element("canvas", ""), pen = canvas.getContext("2d"), spacer = element("div", "");
const pane = element("div", "window", canvas, spacer), viewText = element("span", "");
const tip = element("div", "tip"), details = element("div", "details");
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
let lines = [], width = 0, height = 0, left = 0, theme = {}, marked = null, chosen = null;
let isDrawDue = false;

const xOf = time => left + (time - view.from) / (view.to - view.from) * (width - left);
const timeAt = x => view.from + (x - left) / (width - left) * (view.to - view.from);

function layOut() {
	const style = getComputedStyle(document.body);
	let y = AXIS_HEIGHT;

	lines = groups.flatMap(group => [group, ...(group.isOpen ? group.tracks : [])]);
	for (const line of lines) {
		line.y = y;
		y += line.height;
	}
	height = Math.min(y, Math.floor(innerHeight * 0.78) - 2);
	spacer.style.height = `${y - height}px`;
	canvas.style.height = `${height}px`;
	width = pane.clientWidth;
	left = Math.min(180, Math.round(width * 0.28));
	canvas.style.width = `${width}px`;
	canvas.width = width * devicePixelRatio;
	canvas.height = height * devicePixelRatio;
	for (const name of ["card", "band", "line", "text", "faint", "accent", "bad", "share"])
		theme[name] = style.getPropertyValue(`--${name}`);
	theme.isDark = darkScheme.matches;
	theme.font = `11.5px ${style.fontFamily}`;
	draw();
}

/* Drawing */

function fill(colour, x, y, w, h) {
	pen.fillStyle = colour;
	pen.fillRect(x, y, w, h);
}

function write(colour, text, x, y, room) {
	let shown = text;

	for (let keep = text.length, taken; (taken = pen.measureText(shown).width) > room;) {
		keep = Math.min(keep - 1, Math.floor(keep * room / taken));
		if (keep < 3)
			return;
		shown = text.slice(0, keep) + "\u2026";
	}
	pen.fillStyle = colour;
	pen.fillText(shown, x, y);
}

const nameOf = slice => slice.strings[0].split("\t")[0];
const isFaint = slice => !slice.failed && (slice.style === STYLE.WAITING || slice.style === STYLE.UNSURE ||
	(theme.isDark && (data.tints[slice.colour] || [])[0] === "sleeping"));
const isInView = slice => slice.to >= view.from && slice.from <= view.to;

/*
 * Boxes that are narrower than a pixel are as faint as the share of the pixel that they cover, so
 * that a track of many short slices does not look busier than it was.
 */
function drawBoxes(track, top) {
	const slivers = new Map();

	for (const slice of track.slices) {
		if (slice.shape !== SHAPE.BOX || !isInView(slice))
			continue;
		const x = Math.max(xOf(slice.from), left), w = Math.min(xOf(slice.to), width) - x;
		const y = top + slice.row * track.rowHeight, h = track.rowHeight - 1;
		const strength = isFaint(slice) ? 0.45 : 1;

		if (w < 1 && !slice.failed) {
			const key = Math.floor(x) * MAX_ROWS + slice.row;
			const sliver = slivers.get(key) || { x: Math.floor(x), y, covered: 0, most: -1 };

			sliver.covered += w * strength;
			if (w > sliver.most)
				Object.assign(sliver, { most: w, colour: slice.colour });
			slivers.set(key, sliver);
			continue;
		}
		pen.globalAlpha = strength;
		fill(slice.failed ? theme.bad : colourOf(slice.colour), x, y, Math.max(w - (w > 4), 1), h);
		pen.globalAlpha = 1;
		if (w > 28 && !track.waitsFor)
			write(slice.failed ? "#fff" : strength < 1 ? theme.text : "#10151d",
				nameOf(slice), x + 4, y + h / 2 + 1, Math.min(w, xOf(slice.labelTo) - x) - 8);
	}
	for (const sliver of slivers.values()) {
		pen.globalAlpha = Math.min(0.25 + 0.75 * sliver.covered, 1);
		fill(colourOf(sliver.colour), sliver.x, sliver.y, 1, track.rowHeight - 1);
	}
	pen.globalAlpha = 1;
	for (const slice of track.slices.filter(slice => slice.failed && isInView(slice)))
		fill(theme.bad, xOf(slice.from), top + slice.row * track.rowHeight, 2, track.rowHeight - 1);
}

function drawInstants(track, top) {
	const shown = track.slices.filter(slice => slice.shape !== SHAPE.BOX && isInView(slice));

	shown.forEach((slice, i) => {
		const x = Math.round(xOf(slice.from)), next = shown[i + 1] ? xOf(shown[i + 1].from) : width;

		fill(slice.failed ? theme.bad : colourOf(slice.colour), x, top + 3, 1, ROW_HEIGHT - 7);
		if (slice.shape === SHAPE.LABEL && track.shape === SHAPE.LABEL && next - x > 40)
			write(theme.faint, nameOf(slice), x + 4, top + ROW_HEIGHT / 2, next - x - 8);
	});
}

/* A value holds until the next sample, but that is not known if samples were merged. */
function drawCounter(track, top) {
	const values = track.slices.map(slice => parseFloat(slice.strings[2]) || 0);
	const least = values.reduce((a, b) => Math.min(a, b), 0);
	const most = values.reduce((a, b) => Math.max(a, b), least + 1);

	track.slices.forEach((slice, i) => {
		const until = track.merged || i + 1 === values.length ? slice.from : track.slices[i + 1].from;
		const h = 1 + (values[i] - least) / (most - least) * (CHART_HEIGHT - 2);
		const x = Math.max(xOf(slice.from), left);

		if (until >= view.from && slice.from <= view.to)
			fill(colourOf(slice.colour), x, top + CHART_HEIGHT - h, Math.max(Math.min(xOf(until), width) - x, 1), h);
	});
}

/* The mean of the merged slices over the pixel at @x, from 0 to 1; and the colour of the most. */
function densityAt(track, x) {
	const scale = track.levels.length / data.length;
	const first = Math.max(Math.floor(timeAt(x) * scale), 0);
	const end = Math.min(Math.ceil(timeAt(x + 1) * scale), track.levels.length);
	let sum = 0, most = 0, colour = 0;

	for (let bin = first; bin < end; bin++) {
		const level = DIGITS.indexOf(track.levels[bin]);

		sum += level;
		if (level > most)
			[most, colour] = [level, DIGITS.indexOf(track.colours[bin])];
	}
	return most ? { level: sum / (end - first) / (DIGITS.length - 1), colour: colour || OTHER_OWNER } : null;
}

function drawTrack(track, top) {
	if (track.shape === SHAPE.VALUE) {
		drawCounter(track, top);
	} else {
		drawBoxes(track, top);
		drawInstants(track, top);
	}
	for (let x = left; track.levels && x < width; x++) {
		const density = densityAt(track, x), h = density && Math.max(density.level * (CHART_HEIGHT - 2), 1);

		if (density)
			fill(track.waitsFor ? theme.faint + "70" : colourOf(density.colour), x,
				top + track.slicesHeight + CHART_HEIGHT - h, 1, h);
	}
	if (chosen && chosen.track === track) {
		const x = Math.max(xOf(chosen.slice.from), 0);

		pen.strokeStyle = theme.text;
		pen.strokeRect(x, top + chosen.slice.row * track.rowHeight,
			Math.max(Math.min(xOf(chosen.slice.to), width + 2) - x, 1), track.rowHeight - 1);
	}
}

/* The ticks are at round values of the shown time. */
function ticks() {
	const least = (view.to - view.from) / (width - left) * (pen.measureText(timeText(view.to)).width + 44);
	const power = Math.max(Math.floor(Math.log10(least)), 0);
	const step = [1, 2, 5, 10].find(factor => factor * 10 ** power >= least) * 10 ** power;
	const shift = Number(BigInt(data.shownOrigin) % BigInt(step));
	const decimals = Math.max(9 - Math.floor(Math.log10(step) + 1e-9), 0), found = [];

	for (let time = Math.ceil((view.from + shift) / step) * step - shift; time < view.to; time += step)
		found.push({ x: Math.round(xOf(time)), text: timeText(time, decimals) });
	return found;
}

function drawVblanks() {
	for (const track of data.tracks.filter(track => track.shape === SHAPE.LINE)) {
		const shown = track.slices.filter(isInView);
		const gaps = shown.slice(1).map((slice, i) => xOf(slice.from) - xOf(shown[i].from));

		if (gaps.sort((a, b) => a - b)[gaps.length >> 1] < LEAST_LINE_GAP)
			continue;
		for (const slice of shown)
			fill(colourOf(slice.colour) + "70", Math.round(xOf(slice.from)), 0, 1, height);
	}
}

function draw() {
	const visible = lines.filter(line => line.y + line.height > pane.scrollTop && line.y < pane.scrollTop + height);

	isDrawDue = false;
	pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
	pen.font = theme.font;
	pen.textBaseline = "middle";
	fill(theme.card, 0, 0, width, height);
	if (marked) {
		const x = Math.max(xOf(marked.from), 0);

		fill(theme.share, x, 0, Math.max(Math.min(xOf(marked.to), width) - x, 2), height);
	}
	drawVblanks();
	for (const line of visible.filter(line => !line.tracks))
		drawTrack(line, line.y - pane.scrollTop + PADDING);
	fill(theme.card, 0, 0, left, height);
	fill(theme.line, left - 1, 0, 1, height);
	for (const line of visible) {
		const y = line.y - pane.scrollTop;

		if (!line.waitsFor)
			fill(theme.line, 0, y, width, 1);
		if (line.tracks) {
			fill(theme.band, 0, y + 1, width, line.height - 1);
			pen.font = `600 ${theme.font}`;
			write(theme.text, `${line.isOpen ? "\u25be" : "\u25b8"} ${line.title}`, 6, y + 11, width - 12);
			pen.font = theme.font;
			continue;
		}
		write(line.waitsFor ? theme.faint : theme.text, line.label, 16, y + (line.waitsFor ? 8 : 12), left - 20);
		if (line.levels && line.slicesHeight)
			write(theme.faint, "   merged", 16, y + line.height - 10, left - 20);
	}
	fill(theme.card, 0, 0, width, AXIS_HEIGHT);
	fill(theme.line, 0, AXIS_HEIGHT, width, 1);
	write(theme.faint, "seconds", 6, AXIS_HEIGHT / 2, left);
	for (const tick of ticks()) {
		fill(theme.faint, tick.x, 6, 1, AXIS_HEIGHT - 6);
		if (tick.x + 4 + pen.measureText(tick.text).width < width)
			write(theme.faint, tick.text, tick.x + 4, AXIS_HEIGHT / 2, Infinity);
	}
	viewText.textContent = `${timeText(view.from)} to ${timeText(view.to)} (${durationText(view.to - view.from)})`;
}

function redraw() {
	if (!isDrawDue)
		requestAnimationFrame(draw);
	isDrawDue = true;
}

/* Details */

function lineAt(y) {
	return y < AXIS_HEIGHT ? null :
		lines.find(line => y + pane.scrollTop >= line.y && y + pane.scrollTop < line.y + line.height);
}

/* The nearest slice within a few pixels. Of those under the pointer, the last drawn is on top. */
function sliceAt(track, x, y) {
	const row = Math.max(Math.floor((y + pane.scrollTop - track.y - PADDING) / track.rowHeight), 0);
	let found = null, nearest = track.shape === SHAPE.VALUE ? 40 : 3;

	for (const slice of track.slices) {
		const distance = Math.max(xOf(slice.from) - x, x - xOf(slice.to), 0);

		if (slice.row === row && distance <= nearest)
			[found, nearest] = [slice, distance];
	}
	return found;
}

function describe(title, facts) {
	return [element("b", "", title), element("dl", "",
		...facts.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]))];
}

function describeSlice(track, slice) {
	const [names, keys, values] = slice.strings.map(text => text ? text.split("\t") : []);
	const facts = [["track", track.waitsFor ? `waiting for ${track.name}` : track.label]];

	if (slice.shape === SHAPE.BOX)
		facts.push(["from", timeText(slice.from)], ["length", durationText(slice.to - slice.from)]);
	else
		facts.push(["at", timeText(slice.from)]);
	if (keys.length)
		facts.push(...keys.map((key, i) => [key.replace(/_ns$/, ""), values[i]]));
	else if (values.length)
		facts.push(["details", values.join(", ")]);
	return describe(names.pop() || "", facts);
}

function describeAt(x, y) {
	const track = lineAt(y);

	if (!track || track.tracks)
		return null;
	if (x < left)
		return describe(track.label, track.caveat ? [["note", track.caveat]] : []);
	const slice = sliceAt(track, x, y), density = track.levels && densityAt(track, x);

	if (slice)
		return describeSlice(track, slice);
	if (!density)
		return null;
	return describe(`${track.merged} ${track.waitsFor ? "waits" : "slices"} of this track are merged`, [
		track.waitsFor || track.peak > 1.01 ? ["at once", `about ${(density.level * track.peak).toFixed(1)}`] :
			["share of the time", `about ${Math.round(100 * density.level)}%`],
		["averaged over", durationText(Math.max(data.length / track.levels.length, timeAt(x + 1) - timeAt(x)))],
		["longest", durationText(track.longestMerged)]]);
}

function showTip(event) {
	const content = describeAt(event.offsetX, event.offsetY);

	tip.hidden = !content;
	if (!content)
		return;
	tip.replaceChildren(...content);
	tip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20), 0)}px`;
	tip.style.top = `${event.clientY + tip.offsetHeight + 20 < innerHeight ? event.clientY + 16 :
		Math.max(event.clientY - tip.offsetHeight - 8, 0)}px`;
}

/* A click folds a group, or keeps a slice's details under the timeline, where they can be copied. */
function choose(x, y) {
	const line = lineAt(y), slice = line && !line.tracks && x >= left && sliceAt(line, x, y);

	chosen = slice ? { track: line, slice } : null;
	details.hidden = !slice;
	if (slice)
		details.replaceChildren(...describeSlice(line, slice));
	if (line && line.tracks)
		line.isOpen = !line.isOpen;
	layOut();
}

/* Moving about */

function setView(from, to) {
	const length = Math.min(Math.max(to - from, SHORTEST_VIEW), whole.to - whole.from);

	view.from = Math.max(Math.min((from + to - length) / 2, whole.to - length), whole.from);
	view.to = view.from + length;
	tip.hidden = true;
	redraw();
}

function zoom(factor, around = (view.from + view.to) / 2) {
	factor = Math.max(factor, SHORTEST_VIEW / (view.to - view.from));
	setView(around - (around - view.from) * factor, around + (view.to - around) * factor);
}

function pan(pixels) {
	const time = timeAt(pixels) - timeAt(0);

	setView(view.from + time, view.to + time);
}

function reset() {
	marked = null;
	setView(home.from, home.to);
}

function frame(time) {
	const margin = time.to > time.from ? time.to - time.from : (home.to - home.from) / 100;

	setView(time.from - margin, time.to + margin);
}

function jump(place) {
	const [from, to] = [place.from, place.to].map(time => Number(BigInt(time) - BigInt(data.origin)));
	const track = lines.find(line => line.category && (place.category || "").includes(line.category));

	marked = { from, to };
	frame(marked);
	pane.scrollTop = track && track.y + track.height > height ? track.y - height / 2 : 0;
	document.getElementById("timeline").scrollIntoView();
	pane.focus({ preventScroll: true });
}

function listenToPointer() {
	let drag = null;

	canvas.addEventListener("pointerdown", event => {
		drag = { x: event.clientX, y: event.clientY, distance: 0 };
		canvas.setPointerCapture(event.pointerId);
	});
	canvas.addEventListener("pointermove", event => {
		if (!drag)
			return showTip(event);
		drag.distance += Math.abs(event.clientX - drag.x) + Math.abs(event.clientY - drag.y);
		pan(drag.x - event.clientX);
		pane.scrollTop += drag.y - event.clientY;
		Object.assign(drag, { x: event.clientX, y: event.clientY });
	});
	canvas.addEventListener("pointerup", event => {
		if (drag && drag.distance < 4)
			choose(event.offsetX, event.offsetY);
		drag = null;
	});
	canvas.addEventListener("pointercancel", () => drag = null);
	canvas.addEventListener("pointerleave", () => tip.hidden = true);
	canvas.addEventListener("dblclick", () => chosen && frame(chosen.slice));
	/* Over the names, the wheel scrolls as it does elsewhere. */
	canvas.addEventListener("wheel", event => {
		const scale = event.deltaMode ? 30 : 1;

		if (event.offsetX < left)
			return;
		event.preventDefault();
		if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
			pan((event.deltaX || event.deltaY) * scale);
		else
			zoom(2 ** (event.deltaY * scale / 200), timeAt(event.offsetX));
	}, { passive: false });
}

function listen() {
	const zoomIn = () => zoom(1 / 2), zoomOut = () => zoom(2);
	const back = () => pan(-width / 8), on = () => pan(width / 8);
	const keys = new Map(Object.entries({
		"w": zoomIn, "+": zoomIn, "=": zoomIn, "s": zoomOut, "-": zoomOut,
		"a": back, "ArrowLeft": back, "d": on, "ArrowRight": on, "0": reset,
	}));
	const button = (label, onclick) => Object.assign(element("button", "", label), { onclick });

	listenToPointer();
	pane.addEventListener("keydown", event => {
		if (!keys.has(event.key) || event.ctrlKey || event.metaKey || event.altKey)
			return;
		event.preventDefault();
		keys.get(event.key)();
	});
	pane.addEventListener("scroll", redraw);
	document.addEventListener("click", event => event.target.dataset.from && jump(event.target.dataset));
	addEventListener("resize", layOut);
	darkScheme.addEventListener("change", layOut);
	return element("div", "tools", button("Zoom in", zoomIn), button("Zoom out", zoomOut),
		button("Reset", reset), viewText,
		element("span", "help", "Wheel or W, S: zoom \u00b7 Drag or A, D: pan \u00b7 0: reset \u00b7 Click: details"));
}

function makeLegend() {
	const used = new Set(), entries = [];
	let hasFailure = false;

	for (const track of data.tracks) {
		for (const slice of track.slices) {
			if (!slice.failed)
				used.add(slice.colour);
			hasFailure = hasFailure || slice.failed;
		}
		for (const digit of new Set(track.colours))
			used.add(DIGITS.indexOf(digit));
	}
	data.owners.forEach((owner, i) => entries.push([FIRST_OWNER + i, withPid(owner.name, owner.pid)]));
	entries.push([OTHER_OWNER, "other processes"]);
	data.tints.forEach((tint, i) => tint && entries.push([i, tint[0] === "evicted" ? "evicted or shared" : tint[0]]));
	const keys = entries.filter(([index]) => used.has(index)).map(([index, name]) => [colourOf(index), name]);

	if (hasFailure)
		keys.push(["var(--bad)", "late or failed"]);
	const legend = element("div", "legend", ...keys.map(([colour, name]) => {
		const swatch = element("i", "");

		swatch.style.background = colour;
		return element("span", "", swatch, name);
	}));

	if ([...used].some(index => index >= FIRST_NAME))
		legend.append(element("span", "", keys.length ? "Other slices have a colour for each name." :
			"Slices have a colour for each name."));
	return legend;
}

tip.hidden = details.hidden = true;
pane.tabIndex = 0;
pane.setAttribute("aria-label", "Timeline");
document.body.classList.add("has-timeline");
document.getElementById("viewer").append(listen(), pane, makeLegend(), details, tip);
layOut();
