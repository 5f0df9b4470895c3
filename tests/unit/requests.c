// SPDX-License-Identifier: GPL-2.0
#include "bpf/requests.h"
#include "tests/unit/unit.h"

/* The numbers are of x86-64. */
static void one_number_has_the_name_that_its_driver_gives_it(void **state)
{
	assert_string_equal(grtrace_request_name(0xc0186444, "amdgpu"), "DRM_IOCTL_AMDGPU_CS");
	assert_string_equal(grtrace_request_name(0xc0386444, "virtio_gpu"),
			    "DRM_IOCTL_VIRTGPU_RESOURCE_CREATE");
	assert_string_equal(grtrace_request_name(0xc0406481, "nouveau"),
			    "DRM_IOCTL_NOUVEAU_GEM_PUSHBUF");
	assert_null(grtrace_request_name(0xc0186444, "another"));
	assert_null(grtrace_request_name(0xc0186444, ""));
}

static void the_direction_chooses_between_two_names(void **state)
{
	assert_string_equal(grtrace_request_name(0x40406469, "i915"),
			    "DRM_IOCTL_I915_GEM_EXECBUFFER2");
	assert_string_equal(grtrace_request_name(0xc0406469, "i915"),
			    "DRM_IOCTL_I915_GEM_EXECBUFFER2_WR");
}

static void the_cores_and_kfds_need_no_driver_and_may_grow(void **state)
{
	assert_string_equal(grtrace_request_name(0x40086409, "another"), "DRM_IOCTL_GEM_CLOSE");
	assert_string_equal(grtrace_request_name(0xc03864bc, "amdgpu"), "DRM_IOCTL_MODE_ATOMIC");
	assert_string_equal(grtrace_request_name(0xc0584b02, ""), "AMDKFD_IOC_CREATE_QUEUE");
	assert_string_equal(grtrace_request_name(0xc0604b02, ""), "AMDKFD_IOC_CREATE_QUEUE");
	assert_null(grtrace_request_name(0xc0084bfe, ""));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_number_has_the_name_that_its_driver_gives_it),
		cmocka_unit_test(the_direction_chooses_between_two_names),
		cmocka_unit_test(the_cores_and_kfds_need_no_driver_and_may_grow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
