# SPDX-License-Identifier: GPL-2.0
# Escaping and line breaking for roff, which from-help.awk and from-markdown.awk share.

function replace(text, from, to,    done, at) {
	while ((at = index(text, from))) {
		done = done substr(text, 1, at - 1) to
		text = substr(text, at + length(from))
	}
	return done text
}

# So that what is copied from the page works in a shell.
function escape(text) {
	text = replace(replace(text, "\\", "\\e"), "-", "\\-")
	text = replace(replace(text, "'", "\\(aq"), "~", "\\(ti")
	return (text ~ /^\./ ? "\\&" : "") replace(text, "\"", "\\(dq")
}

# mandoc wants short lines.
function fold(text,    done, at) {
	while (length(text) > 78 && (at = match(substr(text, 1, 78), / [^ .][^ ]*( [.][^ ]*)* ?$/))) {
		done = done substr(text, 1, at - 1) "\n"
		text = substr(text, at + 1)
	}
	return done text
}
