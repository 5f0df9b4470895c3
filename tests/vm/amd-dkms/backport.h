/* SPDX-License-Identifier: GPL-2.0 */
/* What a newer scheduler needs of an older kernel. */
#include <linux/dma-fence.h>
#include <linux/dma-resv.h>
#include <linux/rbtree.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

/* The simulated GPU has no buffers, so it takes no dependencies from them. */
#ifndef HAVE_DMA_RESV_ITER_FIRST
enum dma_resv_usage { DMA_RESV_USAGE_KERNEL };

struct dma_resv_iter {
};

#define dma_resv_usage_rw(write) DMA_RESV_USAGE_KERNEL
#define dma_resv_for_each_fence(cursor, resv, usage, fence) \
	for ((void)(cursor), (fence) = NULL; (fence);)
#endif

#ifndef HAVE_DMA_FENCE_SIGNAL_TIMESTAMP
#define dma_fence_signal_timestamp_locked(fence, time) dma_fence_signal_locked(fence)
#endif

#ifndef HAVE_DMA_FENCE_SET_DEADLINE
#define dma_fence_set_deadline(fence, deadline) ((void)(fence))
#define dma_fence_timestamp(fence) \
	(test_bit(DMA_FENCE_FLAG_TIMESTAMP_BIT, &(fence)->flags) ? (fence)->timestamp : ktime_get())
#endif

#ifndef dma_fence_lock_irqsave
#define dma_fence_lock_irqsave(fence, flags) spin_lock_irqsave((fence)->lock, flags)
#define dma_fence_unlock_irqrestore(fence, flags) spin_unlock_irqrestore((fence)->lock, flags)
#endif

#ifndef kzalloc_obj
#define kzalloc_objs(object, count, ...) kcalloc(count, sizeof(object), GFP_KERNEL)
#define kzalloc_obj(object, ...) kzalloc_objs(object, 1)
#endif

/* Every load on x86 is an acquire. */
#ifndef test_bit_acquire
#define test_bit_acquire test_bit
#endif

/* These replace the kernel's own, where it has them. */
#define system_percpu_wq system_wq
#define us_to_ktime(us) ns_to_ktime((u64)(us)*NSEC_PER_USEC)
#define rb_add_cached backport_rb_add_cached

static inline void rb_add_cached(struct rb_node *node, struct rb_root_cached *tree,
				 bool (*less)(struct rb_node *, const struct rb_node *))
{
	struct rb_node **place = &tree->rb_root.rb_node, *above = NULL;

	while (*place) {
		above = *place;
		place = less(node, above) ? &above->rb_left : &above->rb_right;
	}
	rb_link_node(node, above, place);
	rb_insert_color_cached(node, tree, !tree->rb_leftmost || less(node, tree->rb_leftmost));
}
