#pragma once

// Marks what libvivace.so exports. Every other symbol is hidden.
#define VIVACE_API __attribute__((visibility("default")))
