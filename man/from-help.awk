# SPDX-License-Identifier: GPL-2.0
# Turns a --help text into the body of a man page. The first file is man/sections, with what a help
# text does not say; the second is the help. Takes the variables page and summary.
# DETAILS in the environment has further sections, which go before EXIT STATUS.
#
# A help text has its usage, then paragraphs and entries. An entry is a term after two or six blanks,
# and its text after two more or on lines below. A heading in "headings" begins that section.

function add(text) {
	body[section] = body[section] text "\n"
}

# Literal words in bold, and placeholders in italics.
function syntax(text,    done, word) {
	while (match(text, /-[A-Z]|[A-Z]+|[-a-z_]+/)) {
		word = substr(text, RSTART, RLENGTH)
		done = done substr(text, 1, RSTART - 1) (word ~ /^[A-Z]/ ? "\\fI" : "\\fB") escape(word) "\\fR"
		text = substr(text, RSTART + RLENGTH)
	}
	return done text
}

function prose(text,    done) {
	while (match(text, /--[a-z][-a-z]*/)) {
		done = done escape(substr(text, 1, RSTART - 1)) "\\fB" escape(substr(text, RSTART, RLENGTH)) "\\fR"
		text = substr(text, RSTART + RLENGTH)
	}
	return fold(done escape(text))
}

function entry(line,    term) {
	if (section == "DESCRIPTION")
		section = "OPTIONS"
	term = match(line, /  +/) ? substr(line, 1, RSTART - 1) : line
	line = RSTART ? substr(line, RSTART + RLENGTH) : ""
	add(".TP\n" (section == "COMMANDS" ? "\\fB" page "\\-" term "\\fR(1)" : syntax(term)))
	if (line != "")
		add(prose(line))
	in_paragraph = 0
}

BEGIN {
	split("NAME,SYNOPSIS,DESCRIPTION,COMMANDS,OPTIONS,SETTINGS,KEYS,EXIT STATUS,ENVIRONMENT,FILES,EXAMPLES,SEE ALSO", order, ",")
	headings["Commands:"] = "COMMANDS"
	headings["Keys:"] = "KEYS"
	headings["Settings:"] = headings["Settings,"] = "SETTINGS"
	headings["Example:"] = headings["Examples:"] = "EXAMPLES"
	key = page
	sub(/^grtrace-/, "", key)
}

NR == FNR && /^@/ {
	split(substr($0, 2), parts, ":")
	wanted = parts[2] == " *" || index(parts[2] " ", " " key " ")
	next
}
NR == FNR {
	if (wanted && $0 != "")
		extra[parts[1]] = extra[parts[1]] $0 "\n"
	next
}

FNR == 1 { section = "SYNOPSIS" }
/^$/ {
	if (section == "SYNOPSIS")
		section = "DESCRIPTION"
	in_paragraph = 0
	next
}
section == "SYNOPSIS" {
	add((FNR > 1 ? ".br\n" : "") syntax(substr($0, length("usage: ") + 1)))
	next
}
/^[^ ].*:$/ && $1 in headings {
	section = headings[$1]
	if (NF > 1)
		add(prose($0))
	next
}
section == "EXAMPLES" {
	add(escape(substr($0, 3)))
	next
}
section == "KEYS" {
	for (count = split(substr($0, 3), keys, /  +/); shown < count;)
		add((shown ? ".br\n" : "") escape(keys[++shown]))
	next
}
/^       / {
	sub(/^ +/, "")
	add((section == "SETTINGS" ? ".br\n" : "") prose($0))
	next
}
/^  / {
	sub(/^ +/, "")
	entry($0)
	next
}
{
	# A paragraph that ends in a colon introduces the options after it.
	if (section == "DESCRIPTION" && !in_paragraph && /:$/ && body[section] != "")
		section = "OPTIONS"
	add((in_paragraph || body[section] == "" ? "" : ".PP\n") prose($0))
	in_paragraph = 1
}

END {
	extra["NAME"] = fold(escape(page) " \\- " (summary != "" ? escape(summary) "\n" : extra["NAME"]))
	section = "OPTIONS"
	entry("-h, --help  print the usage, the options and examples")
	if (body["EXAMPLES"] != "")
		body["EXAMPLES"] = ".EX\n" body["EXAMPLES"] ".EE\n"
	for (i = 1; i in order; i++) {
		if (order[i] == "EXIT STATUS")
			printf "%s", ENVIRON["DETAILS"]
		if (body[order[i]] extra[order[i]] != "")
			printf ".SH %s\n%s%s", order[i], body[order[i]], extra[order[i]]
	}
}
