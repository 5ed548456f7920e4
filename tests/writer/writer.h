/*
 * Writes containers from a line of words, so that a test shows its input. "|" starts a container.
 *
 *   sm_80, sm_90a@13.0           a cubin, perhaps with its toolkit
 *   compute_80, compute_80@8.4   PTX, perhaps with its ISA
 *   lto_80, tile_100, odd_80     LTO IR, Tile IR, and a kind that nobody knows
 *   toolkit=12.4                 for the images after it; 12.0 at first
 *   raw, lz4, zstd               for the images after it
 *   kernel=NAME, kernel=         the kernel of the images after it, or none; "kernel" at first
 *   source=NAME                  the source file of the images after it; none at first
 *   target=90a                   what the next PTX says of itself
 *   version=9.0                  likewise
 *   padding=N                    makes each cubin after it this much larger
 *   cubin=N                      what the next cubin says of itself
 *   claim=N                      the unpacked size that the next entry claims
 *
 * Other words are left to the caller.
 */
#pragma once

#include "base/text.h"

void write_containers(const char *words, struct text *ret);
