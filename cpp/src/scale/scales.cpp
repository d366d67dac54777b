// The scales in a model file.
#include "scale/scales.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>

#include "io/bytes.hpp"
#include "scale/impute.hpp"

namespace isogrove {
namespace {

/// In the order of the file. All but the last have an entry for each feature.
constexpr std::vector<double> Scales::* kVectors[] = {
    &Scales::placeholder, &Scales::stand_in,     &Scales::knee,
    &Scales::centre,      &Scales::scale,        &Scales::jump,
    &Scales::surprise,    &Scales::unusual_fill, &Scales::precision};

void require(bool holds, const char* fault) {
  if (!holds) throw std::invalid_argument(std::string("the scales ") + fault);
}

bool within(const std::vector<double>& values, double low, double high) {
  return std::all_of(values.begin(), values.end(), [=](double x) { return x >= low && x <= high; });
}

void write(io::Writer& out, const std::vector<double>& values) {
  out.fields(static_cast<std::uint32_t>(values.size()));
  for (const double value : values) out.fields(value);
}

void read(io::Reader& in, std::vector<double>& values) {
  values.resize(in.count(sizeof(double)));
  for (double& value : values) in.fields(value);
}

}  // namespace

void scale::validate(const Scales& s) {
  constexpr double kFar = Scaler::kLargest<float>;
  const std::size_t features = s.centre.size();
  require(features > 0, "have no feature");
  for (const auto member : kVectors) {
    require(member == &Scales::precision || (s.*member).size() == features, "differ in length");
  }
  require(within(s.stand_in, -DBL_MAX, DBL_MAX) && within(s.knee, 0, DBL_MAX) &&
              within(s.centre, -DBL_MAX, DBL_MAX) && within(s.scale, DBL_TRUE_MIN, DBL_MAX) &&
              within(s.jump, 0, kFar) && within(s.surprise, -1, kFar) &&
              within(s.unusual_fill, -kFar, kFar) && within(s.precision, -DBL_MAX, DBL_MAX) &&
              !std::isnan(s.max_surprise) && s.clip >= 0,
          "hold a number that is out of range");
  require(s.precision.empty() ||
              (features <= Scaler::kMaxRegressed && s.precision.size() == features * features &&
               is_positive_definite(s.precision, features)),
          "have no valid precision matrix");
  std::size_t next = 0;
  for (const OneHot& one_hot : s.one_hots) {
    const std::vector<double>& codes = one_hot.codes;
    require(one_hot.feature >= next && one_hot.feature < features,
            "have categories that are not among their features, in order");
    require(!codes.empty() && within(codes, -DBL_MAX, INFINITY) &&
                std::is_sorted(codes.begin(), codes.end()),
            "have categories whose codes do not rise");
    require(one_hot.width() > 0 && one_hot.columns.size() % (codes.size() + 1) == 0 &&
                within(one_hot.columns, -kFar, kFar),
            "have categories without a row of numbers each");
    next = one_hot.feature + 1;
  }
}

std::string Scaler::to_bytes() const {
  const Scales& s = scales();
  io::Writer out;
  for (const auto member : kVectors) write(out, s.*member);
  out.fields(s.max_surprise, s.clip, static_cast<std::uint32_t>(s.one_hots.size()));
  for (const OneHot& one_hot : s.one_hots) {
    out.fields(static_cast<std::uint32_t>(one_hot.feature));
    write(out, one_hot.codes);
    write(out, one_hot.columns);
  }
  return std::move(out.bytes);
}

Scaler Scaler::from_bytes(std::string_view bytes) {
  Scales s;
  io::Reader in(bytes);
  for (const auto member : kVectors) read(in, s.*member);
  in.fields(s.max_surprise, s.clip);
  s.one_hots.resize(in.count(3 * sizeof(std::uint32_t) + 3 * sizeof(double)));
  for (OneHot& one_hot : s.one_hots) {
    one_hot.feature = in.next<std::uint32_t>();
    read(in, one_hot.codes);
    read(in, one_hot.columns);
  }
  in.finish();
  try {
    scale::validate(s);
  } catch (const std::invalid_argument& error) {
    io::damaged(error.what());
  }
  return Scaler(std::move(s));
}

}  // namespace isogrove
