// SPDX-License-Identifier: GPL-2.0
/* The sanitizers' settings. They are linked in, because tests choose their own environments. */
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);
const char *__asan_default_suppressions(void);

/* No command exits with 99. A contained child is meant to run out of memory. */
const char *__asan_default_options(void)
{
	return "exitcode=99:allocator_may_return_null=1:print_suppressions=0";
}

const char *__ubsan_default_options(void)
{
	return "exitcode=99:halt_on_error=1:print_stacktrace=1";
}

/* Its faults are the reason for common/contain.h. */
const char *__asan_default_suppressions(void)
{
	return "interceptor_via_fun:tep_print_event\n"
	       "interceptor_via_fun:tep_parse_event\n"
	       "interceptor_via_fun:tep_parse_printk_formats\n";
}
