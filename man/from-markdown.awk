# SPDX-License-Identifier: GPL-2.0
# Turns the Markdown in this folder into roff: headings, paragraphs, lists, code blocks and tables.
# A table becomes a list of entries, because its cells are too long for the columns of a terminal.

# A link keeps its text. It is followed by the name of its page, unless that is this page.
function unlink(text,    done, parts, page) {
	while (match(text, /\[[^]]*\]\([^)]*\)/)) {
		split(substr(text, RSTART + 1, RLENGTH - 2), parts, /\]\(/)
		done = done substr(text, 1, RSTART - 1) parts[1]
		text = substr(text, RSTART + RLENGTH)
		page = parts[2]
		sub(/^\.\.\//, "", page)
		sub(/#.*/, "", page)
		sub(/\.1\.md$/, "(1)", page)
		sub(/\.7\.md$/, "(7)", page)
		if (page != "" && page != parts[1])
			done = done " [" page "]"
	}
	return done text
}

function inline(text,    parts, count, done, i) {
	count = split(escape(unlink(replace(text, "**", ""))), parts, "`")
	for (i = 1; i <= count; i++)
		done = done (i % 2 ? parts[i] : "\\fB" parts[i] "\\fR")
	return fold(done)
}

function begin(macro) {
	if (macro != ".PP" || !after_heading)
		print macro
	after_heading = 0
}

function end_paragraph() {
	if (paragraph != "")
		print inline(paragraph)
	paragraph = ""
}

function split_row(cells,    count, i) {
	count = split(replace($0, "\\|", SUBSEP), cells, / *\| */)
	for (i = 2; i < count; i++)
		cells[i - 1] = replace(cells[i], SUBSEP, "|")
	return count - 2
}

# The first cell is the entry's term; a row with none continues the entry above.
function put_row(    cells, count, i) {
	count = split_row(cells)
	if (cells[1] != "") {
		begin(".PP")
		print inline(cells[1])
	}
	print ".RS"
	for (i = 2; i <= count; i++) {
		if (cells[i] != "")
			print (lines++ ? ".br\n" : "") inline((count > 2 ? headings[i] ": " : "") cells[i])
	}
	print (lines ? "" : "\\&\n") ".RE"
	lines = 0
}

/^```/ {
	end_paragraph()
	if ((in_code = !in_code))
		begin(".PP")
	print in_code ? ".EX" : ".EE"
	next
}
in_code {
	print $0 == "" ? "\\&" : escape($0)
	next
}
/^$/ || /^<!--/ {
	end_paragraph()
	in_table = 0
	next
}
/^# / {
	if (sub(/\(7\):/, " -"))
		print ".SH NAME\n" fold(escape(substr($0, 3)))
	next
}
/^##/ {
	title = escape(substr($0, length($1) + 2))
	print $1 == "##" ? ".SH " toupper(substr($0, 4)) : ".SS " title
	after_heading = 1
	next
}
/^\|/ {
	if (!in_table++) {
		columns = split_row(headings)
		if (columns == 2) {
			begin(".PP")
			print inline("(" headings[1] " / " headings[2] ")")
		}
	} else if (in_table > 2) {
		put_row()
	}
	next
}
/^(-|[0-9]+\.) / {
	end_paragraph()
	begin($1 == "-" ? ".IP \\(bu 2" : ".IP " $1 " 3")
	paragraph = substr($0, length($1) + 2)
	next
}
{
	if (paragraph == "")
		begin(".PP")
	sub(/^ +/, "")
	paragraph = paragraph (paragraph == "" ? "" : " ") $0
}

END { end_paragraph() }
