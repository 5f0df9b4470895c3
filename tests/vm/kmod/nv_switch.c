// SPDX-License-Identifier: GPL-2.0
/* Passes the host bridge off as an NVSwitch, with which NVIDIA's real driver loads without a GPU. */
#include <linux/module.h>
#include <linux/pci.h>

static struct pci_dev *bridge;
static u16 vendor;

static int __init nv_switch_init(void)
{
	bridge = pci_get_class(PCI_CLASS_BRIDGE_HOST << 8, NULL);
	if (!bridge)
		return -ENODEV;
	vendor = bridge->vendor;
	bridge->vendor = PCI_VENDOR_ID_NVIDIA;
	bridge->class = PCI_CLASS_BRIDGE_OTHER << 8;
	return 0;
}

static void __exit nv_switch_exit(void)
{
	bridge->vendor = vendor;
	bridge->class = PCI_CLASS_BRIDGE_HOST << 8;
	pci_dev_put(bridge);
}

module_init(nv_switch_init);
module_exit(nv_switch_exit);

MODULE_DESCRIPTION("A faked NVSwitch, for testing grtrace");
MODULE_LICENSE("GPL");
