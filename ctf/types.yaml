# SPDX-License-Identifier: GPL-2.0
# Nothing is padded: stream.c ends a packet at any byte.
$field-type-aliases:
  u32: {class: unsigned-integer, size: 32, alignment: 8}
  u64: {class: unsigned-integer, size: 64, alignment: 8}
  text: {class: string}
