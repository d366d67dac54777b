// Steps through a cell's bytes. Nothing here depends on the process's locale.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace isogrove::cells {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
constexpr bool is_letter(char c) { return lower(c) >= 'a' && lower(c) <= 'z'; }

/// Compares in any letter case with `word`, which is in lower case.
constexpr bool spells(std::string_view text, std::string_view word) {
  if (text.size() != word.size()) return false;
  for (std::size_t i = 0; i < word.size(); ++i) {
    if (lower(text[i]) != word[i]) return false;
  }
  return true;
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// A run of digits. Its value wraps around if there are more than 19.
struct Digits {
  std::uint64_t value = 0;
  std::size_t count = 0;
};

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return ahead < rest_.size() ? rest_[ahead] : '\0';
  }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  /// Steps over `c`, in either letter case, if it comes next.
  bool skip(char c) { return !done() && lower(peek()) == c && !take(1).empty(); }
  bool skip(std::string_view word) {
    return spells(rest_.substr(0, word.size()), word) && !take(word.size()).empty();
  }
  void skip_spaces() {
    while (peek() == ' ') take(1);
  }

  /// -1 or 1, or 0 if no sign comes next.
  int sign() { return skip('-') ? -1 : static_cast<int>(skip('+')); }

  Digits digits(std::size_t most = SIZE_MAX) {
    Digits run;
    for (; run.count < most && is_digit(peek(run.count)); ++run.count) {
      run.value = run.value * 10 + static_cast<std::uint64_t>(rest_[run.count] - '0');
    }
    take(run.count);
    return run;
  }

  std::string_view letters() {
    std::size_t count = 0;
    while (is_letter(peek(count))) ++count;
    return take(count);
  }

 private:
  std::string_view rest_;
};

}  // namespace isogrove::cells
