#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace vivace::cli {

// How one file writes its numbers. Most say by themselves which mark is the decimal one, as "-0,5"
// and "2,240.89" do. "1,234" does not, and is read only if others in the file settle it.
class NumberStyle {
 public:
  explicit NumberStyle(bool decimal_comma) : decimal_comma_(decimal_comma) {}

  // Learns from a value that is still to be read.
  void Observe(std::string_view text);
  // The number with an ASCII sign, a decimal point and no thousands separators. Any other text is
  // only stripped. Throws InputError if it could be two numbers.
  std::string Plain(std::string_view text);

 private:
  bool decimal_comma_;
  bool grouping_comma_ = false;
  bool grouping_point_ = false;
  std::optional<std::string> trusted_point_;  // A number such as "1.234" that was read as decimal.
};

// Whether the text is a number in any style.
bool LooksLikeNumber(std::string_view text);

}  // namespace vivace::cli
