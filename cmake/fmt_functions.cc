// Stands in for a static libfmt, which no distribution has. Using the library as headers alone
// would compile these functions again in every file.

#define FMT_HEADER_ONLY
#include <fmt/format.h>

template void fmt::detail::vformat_to(buffer<char>&, string_view, format_args, locale_ref);

[[gnu::used]] const auto kVformat =
    static_cast<std::string (*)(fmt::string_view, fmt::format_args)>(&fmt::vformat);
[[gnu::used]] const auto kIsPrintable = static_cast<bool (*)(uint32_t)>(&fmt::detail::is_printable);
