/* SPDX-License-Identifier: GPL-2.0 */
/* Records the kernel's own GPU events, for the drivers whose jobs our modules cannot see. */
#ifndef GRTRACE_SETUP_STOCK_H
#define GRTRACE_SETUP_STOCK_H

#include "tracefs-setup/capture.h"

/* Unless @config asks for them, does nothing if the modules see all, or else says what is lost. */
int grtrace_stock_enable(struct grtrace_capture *capture, const struct grtrace_config *config);
/* Enables the eviction events of AMD's DKMS driver, if grtrace_kfd is not loaded. */
int grtrace_stock_enable_kfd(struct grtrace_capture *capture, const struct grtrace_config *config);

#endif
