// Stands in for a static libfmt, which no distribution has. Using the library as headers alone
// would compile these functions again in every file.

#define FMT_HEADER_ONLY
#include <fmt/format.h>

template void fmt::detail::vformat_to(buffer<char>&, string_view, format_args, locale_ref);

// What fmt::join and other formatters call, once they are compiled into a file.
template auto fmt::detail::thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template auto fmt::detail::decimal_point_impl<char>(locale_ref) -> char;
template auto fmt::detail::dragonbox::to_decimal(float) noexcept -> decimal_fp<float>;
template auto fmt::detail::dragonbox::to_decimal(double) noexcept -> decimal_fp<double>;
[[gnu::used]] const auto kThrow = &fmt::detail::throw_format_error;

[[gnu::used]] const auto kVformat =
    static_cast<std::string (*)(fmt::string_view, fmt::format_args)>(&fmt::vformat);
[[gnu::used]] const auto kIsPrintable = static_cast<bool (*)(uint32_t)>(&fmt::detail::is_printable);
