#include "io/model_file.hpp"

#include <cmath>

#include "io/bytes.hpp"
#include "model/validate.hpp"

namespace isogrove::io {
namespace {

// Each function lists a record's fields once, for both the Writer and the Reader.

template <class Stream, class M>
void model_fields(Stream& s, M& model, double& threshold) {
  s.fields(threshold, model.n_features, model.sample_size, model.leaf_adjustment,
           model.range_guard);
  list(s, model.columns, 48, [&](auto& c) {
    s.fields(c.centre, c.prescale, c.scale, c.low, c.high, c.span, c.floor, c.ceiling, c.missing,
             c.missing_excess);
  });
  list(s, model.trees, 24, [&](auto& tree) {
    list(s, tree.nodes, 16, [&](auto& n) { s.fields(n.cut, n.column, n.left, n.size); });
    list(s, tree.projections, 16,
         [&](auto& p) { s.fields(p.first, p.second, p.first_weight, p.second_weight); });
  });
}

template <class Stream, class Features>
void feature_fields(Stream& s, Features& features) {
  list(s, features, 52, [&](auto& feature) {
    s.fields(feature.name, feature.kind, feature.unseen, feature.start, feature.end, feature.zone);
    std::vector<std::pair<std::string, double>> pairs(feature.categories.begin(),
                                                      feature.categories.end());
    list(s, pairs, 16, [&](auto& pair) { s.fields(pair.first, pair.second); });
    if constexpr (std::is_same_v<Stream, Reader>) feature.categories = {pairs.begin(), pairs.end()};
  });
}

}  // namespace

std::string write_model(const Model& model, double threshold) {
  Writer out;
  model_fields(out, model, threshold);
  return std::move(out.bytes);
}

Model read_model(std::string_view bytes, double& threshold) {
  Reader in(bytes);
  Model model;
  model_fields(in, model, threshold);
  in.finish();
  if (!std::isfinite(threshold)) damaged("its threshold is not a finite number");
  try {
    validate(model);
  } catch (const std::invalid_argument& error) {
    damaged(error.what());
  }
  return model;
}

std::string write_features(const std::vector<Feature>& features) {
  Writer out;
  feature_fields(out, features);
  return std::move(out.bytes);
}

std::vector<Feature> read_features(std::string_view bytes) {
  Reader in(bytes);
  std::vector<Feature> features;
  feature_fields(in, features);
  in.finish();
  return features;
}

}  // namespace isogrove::io
