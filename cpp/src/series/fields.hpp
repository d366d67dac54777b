// A class lists its fields once, with their limits. That list both saves it and checks what it
// loads.
#pragma once

#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "isogrove/stream.hpp"

namespace isogrove::series {

/// Above any saved number. As a limit, it stands for none.
constexpr double kHuge = 1e300;
constexpr double kLastTick = 0x1p62;
constexpr std::size_t kLongestSeason = 16384;

class Fields {
 public:
  template <class T>
  static State save(T& object) {
    State state;
    Fields fields(nullptr, &state);
    object.list(fields);
    return state;
  }

  template <class T>
  static std::unique_ptr<T> load(const State& state) {
    auto object = std::make_unique<T>();
    Fields fields(&state, nullptr);
    object->list(fields);
    return object;
  }

  [[nodiscard]] bool loading() const { return source_ != nullptr; }

  template <class T>
  void number(const char* name, T& value, double low = -kHuge, double high = kHuge) {
    if (!loading()) {
      target_->emplace(prefix_ + name, static_cast<double>(value));
      return;
    }
    const double found = find<double>(name);
    require(found >= low && found <= high, name, "is out of range");
    value = static_cast<T>(found);
  }

  /// A list of `fewest` to `most` numbers, none below `low`. With `gaps`, some may be NaN.
  void numbers(const char* name, std::vector<double>& values, std::size_t fewest, std::size_t most,
               double low = -kHuge, bool gaps = false) {
    if (!loading()) {
      if (!values.empty()) target_->emplace(prefix_ + name, values);
      return;
    }
    values.clear();
    if (source_->count(prefix_ + name) != 0) values = find<std::vector<double>>(name);
    require(values.size() >= fewest && values.size() <= most, name, "has the wrong length");
    for (const double value : values) {
      require((value >= low && value <= kHuge) || (gaps && std::isnan(value)), name,
              "holds a number that is out of range");
    }
  }

  template <class T, class... Context>
  void part(const std::string& name, T& object, const Context&... context) {
    const std::size_t length = prefix_.size();
    prefix_ += name + '.';
    object.list(*this, context...);
    prefix_.resize(length);
  }

  void require(bool holds, const char* name, const char* problem) const {
    if (loading() && !holds) throw std::invalid_argument(prefix_ + name + ' ' + problem);
  }

 private:
  Fields(const State* source, State* target) : source_(source), target_(target) {}

  template <class T>
  const T& find(const char* name) const {
    const auto found = source_->find(prefix_ + name);
    require(found != source_->end(), name, "is missing");
    require(std::holds_alternative<T>(found->second), name, "has the wrong type");
    return std::get<T>(found->second);
  }

  const State* source_;
  State* target_;
  std::string prefix_;
};

}  // namespace isogrove::series
