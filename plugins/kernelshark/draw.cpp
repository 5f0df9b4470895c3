// SPDX-License-Identifier: GPL-2.0
/* Hands KernelShark one shape for each row, which puts the row's picture through OpenGL. */
#include <GL/gl.h>
#include <KsCmakeDef.hpp>
#include <KsPlugins.hpp>
#include <KsPluginsGUI.hpp>
#include <cmath>
#include <limits>

#include "plugins/kernelshark/plugin.h"

namespace
{

void *main_window;
ksplot_font font;

struct Text {
	int left;
	int baseline;
	ksplot_color color;
	std::string text;
};

ksplot_color color_of(uint32_t rgb)
{
	return { uint8_t(rgb >> 16), uint8_t(rgb >> 8), uint8_t(rgb) };
}

void put_box(void *, int left, int top, int right, int bottom, uint32_t rgb)
{
	ksplot_color color = color_of(rgb);

	glColor4ub(color.red, color.green, color.blue, uint8_t(~rgb >> 24));
	glVertex2i(left, top);
	glVertex2i(right, top);
	glVertex2i(right, bottom);
	glVertex2i(left, bottom);
}

void keep_text(void *texts, int left, int baseline, uint32_t rgb, const char *text)
{
	static_cast<std::vector<Text> *>(texts)->push_back({ left, baseline, color_of(rgb), text });
}

int text_width(void *, const char *text)
{
	float width = 0;

	for (; *text; text++)
		width += font.cdata[*text - KS_SPACE_CHAR].xadvance;
	return int(std::ceil(width));
}

/* It names its row by stream and pid: KernelShark keeps shapes after it closes their plugin. */
class RowShape : public KsPlot::PlotObject
{
      public:
	RowShape(const KsCppArgV &argv, int stream_id, int pid)
	    : _histo(argv._histo), _stream_id(stream_id), _pid(pid)
	{
		_frame.from_ns = _histo->min - grtrace_shark_offset_ns(stream_id);
		_frame.pixel_ns = _histo->bin_size;
		_frame.left = argv._graph->bin(0)._base.x();
		_frame.width = argv._graph->size();
		_frame.base = argv._graph->base();
		_frame.height = argv._graph->height();
	}

	/* KernelShark asks this of every shape at a double click, and then tells the nearest. */
	double distance(int x, int y) const override
	{
		_x = x;
		_y = y;
		return main_window && clicked() ? 0 : std::numeric_limits<double>::max();
	}

      private:
	const kshark_entry *clicked() const
	{
		size_t index;
		const grtrace_shark_rows *rows = grtrace_shark_find_row(_stream_id, _pid, &index);
		const grtrace_record_key *record =
			rows ? grtrace_picture_record_at(rows, index, &_frame, _x, _y) : nullptr;

		return record ? grtrace_shark_entry(_histo, _stream_id, rows, record) : nullptr;
	}

	void _doubleClick() const override
	{
		if (const kshark_entry *entry = clicked())
			markEntryA(main_window, entry);
	}

	void _draw(const KsPlot::Color &, float) const override
	{
		/* A font is a texture, so it can only be made here, where OpenGL is current. */
		static const bool has_font =
			ksplot_init_font(&font, GRTRACE_FONT_SIZE, TT_FONT_FILE);
		size_t index;
		const grtrace_shark_rows *rows = grtrace_shark_rows_of(_stream_id);
		std::vector<Text> texts;
		const grtrace_canvas canvas = { put_box, keep_text, text_width, &texts };

		if (!rows)
			return;
		/* Smoothing would put a seam across each box. */
		glPushAttrib(GL_ENABLE_BIT | GL_COLOR_BUFFER_BIT);
		glDisable(GL_POLYGON_SMOOTH);
		/* The window itself must stay opaque. */
		glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_FALSE);
		glBegin(GL_QUADS);
		if (grtrace_shark_find_row(_stream_id, _pid, &index))
			grtrace_picture_draw(rows, index, &_frame, &canvas);
		else
			grtrace_picture_draw_lines(rows, &_frame, &canvas);
		glEnd();
		for (const Text &text : texts) {
			if (has_font)
				ksplot_print_text(&font, &text.color, float(text.left),
						  float(text.baseline), text.text.c_str());
		}
		glPopAttrib();
	}

	const kshark_trace_histo *_histo;
	int _stream_id;
	int _pid;
	grtrace_shark_frame _frame{};
	mutable int _x = 0;
	mutable int _y = 0;
};

} // namespace

void grtrace_shark_draw(kshark_cpp_argv *argv_c, int stream_id, int pid, int action)
{
	KsCppArgV *argv = KS_ARGV_TO_CPP(argv_c);

	/* KernelShark's own rows get a shape too, for the lines that cross all rows. */
	if (grtrace_shark_rows_of(stream_id) && argv->_graph && argv->_graph->size() > 0)
		argv->_shapes->push_front(
			new RowShape(*argv, stream_id, action & KSHARK_TASK_DRAW ? pid : 0));
}

/* It adds no menu, but this is the only way to learn of the window. */
extern "C" void *KSHARK_MENU_PLUGIN_INITIALIZER(void *window)
{
	main_window = window;
	return nullptr;
}
