/* SPDX-License-Identifier: GPL-2.0 */
/* Just enough of the kernel's macros for cppcheck to parse the modules. */
#define __acquires(x)
#define __releases(x)
#define __force
#define __user
#define __init
#define __exit
#define __read_mostly
#define ____cacheline_aligned
#define DECLARE_EVENT_CLASS(...)
#define DEFINE_EVENT(...)
#define TRACE_EVENT(...)
#define container_of(ptr, type, member) ((type *)(ptr))
#define list_entry(ptr, type, member) ((type *)(ptr))
#define list_for_each_entry(pos, head, member) for (pos = first(head); pos; pos = following(pos))
#define list_for_each_entry_reverse(pos, head, member) list_for_each_entry(pos, head, member)
#define hlist_for_each_entry(pos, head, member) list_for_each_entry(pos, head, member)
#define list_for_each_entry_safe(pos, n, head, member) \
	for (pos = first(head); pos && (n = following(pos), 1); pos = n)
#define hlist_for_each_entry_safe(pos, n, head, member) \
	for (pos = first(head); pos && (n = following(pos), 1); pos = n)
#define xa_for_each(array, index, pos) for (pos = first(array); pos; pos = following(pos))
#define hash_for_each_safe(table, bucket, n, pos, member) \
	hlist_for_each_entry_safe(pos, n, &(table)[bucket = 0], member)
#define hash_for_each_possible(table, pos, member, key) \
	hlist_for_each_entry(pos, &(table)[key], member)
#define hash_for_each_possible_safe(table, pos, n, member, key) \
	hlist_for_each_entry_safe(pos, n, &(table)[key], member)
