// SPDX-License-Identifier: GPL-2.0
/* ncurses sees to SIGWINCH, and to giving the terminal back during a stop by SIGTSTP. */
#include "cli/control/screen.h"

#include <curses.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>

static SCREEN *screen;
static int real_stderr = -1;

static void hold_messages(void)
{
	int held = memfd_create("messages", MFD_CLOEXEC);

	if (held < 0)
		return;
	real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	if (real_stderr >= 0)
		dup2(held, STDERR_FILENO);
	close(held);
}

static void release_messages(void)
{
	char text[8192];
	ssize_t size;

	if (real_stderr < 0)
		return;
	size = pread(STDERR_FILENO, text, sizeof(text), 0);
	dup2(real_stderr, STDERR_FILENO);
	close(real_stderr);
	real_stderr = -1;
	if (size > 0)
		fwrite(text, 1, size, stderr);
}

bool grtrace_screen_open(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return false;
	/* LINES and COLUMNS, if exported, would pin the size. */
	use_tioctl(TRUE);
	screen = newterm(NULL, stdout, stdin);
	if (!screen)
		return false;
	if (!tigetstr("cup")) {
		grtrace_screen_close();
		return false;
	}
	hold_messages();
	cbreak();
	noecho();
	nodelay(stdscr, TRUE);
	/* Or else an arrow key would arrive as letters. */
	keypad(stdscr, TRUE);
	set_escdelay(50);
	curs_set(0);
	return true;
}

void grtrace_screen_close(void)
{
	endwin();
	delscreen(screen);
	release_messages();
}

void grtrace_screen_size(int *width, int *height)
{
	*width = COLS;
	*height = LINES > 1 ? LINES - 1 : 1;
}

/* Returns the text after the line. */
static const char *draw_line(int row, const char *text)
{
	const char *end = strchrnul(text, '\n');
	int column = 0;

	move(row, 0);
	while (text < end) {
		mbstate_t state = { 0 };
		wchar_t letter = L'?';
		size_t size = mbrtowc(&letter, text, end - text, &state);

		text += size <= (size_t)(end - text) ? size : 1;
		if (wcwidth(letter) < 0)
			letter = L'?';
		column += wcwidth(letter);
		if (column > COLS)
			break;
		addnwstr(&letter, 1);
	}
	return end + (*end != '\0');
}

void grtrace_screen_draw(const char *text, const char *footer)
{
	int width, height;

	grtrace_screen_size(&width, &height);
	erase();
	for (int row = 0; row < height && *text; row++)
		text = draw_line(row, text);
	if (height < LINES) {
		attron(A_REVERSE);
		draw_line(height, footer);
		attroff(A_REVERSE);
	}
	refresh();
}

int grtrace_screen_key(void)
{
	int key = getch();

	/* Ctrl-L, for after someone has written over the screen. */
	if (key == '\f')
		clearok(curscr, TRUE);
	return key == ERR ? GRTRACE_NO_KEY : key;
}
