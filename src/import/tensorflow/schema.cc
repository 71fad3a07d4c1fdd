#include "import/tensorflow/schema.h"

#include "formats/tensor_proto.h"

namespace vivace::tensorflow {
namespace {

using Fields = std::vector<TextField>;
using enum TextField::Kind;

TextField Type(std::string_view name, int number) {
  constexpr int kTypes = 24;
  constexpr int kFirstReference = 100;
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all(kFirstReference + kTypes);
    for (int code = 0; code < kTypes; ++code) {
      all[code] = DataTypeName(code);
      all[kFirstReference + code] = all[code] + "_REF";
    }
    return all;
  }();
  return {name, number, kInt, {}, {names.begin(), names.end()}};
}

TextField Message(std::string_view name, int number, Fields fields) {
  fields.push_back({.kind = kSkipped});
  return {name, number, kMessage, std::move(fields)};
}

TextField Map(std::string_view name, int number, TextField value) {
  return {name, number, kMap, {{"key", 1, kString}, std::move(value)}};
}

TextField Shape(std::string_view name, int number) {
  return Message(name, number, {Message("dim", 2, {{"size", 1}}), {"unknown_rank", 3}});
}

TextField Tensor(int number) {
  return Message("tensor", number,
                 {Type("dtype", 1),
                  Shape("tensor_shape", 2),
                  {"tensor_content", 4, kBytes},
                  {"raw_content", 4, kString},
                  {"float_val", 5, kFloat},
                  {"double_val", 6, kDouble},
                  {"int_val", 7},
                  {"string_val", 8, kBytes},
                  {"raw_strings", 8, kString},
                  {"scomplex_val", 9, kFloat},
                  {"int64_val", 10},
                  {"bool_val", 11},
                  {"half_val", 13},
                  {"uint32_val", 16},
                  {"uint64_val", 17}});
}

const Fields& AttrValueFields();

TextField Attributes(int number) {
  return Map("attr", number, {"value", 2, kMessage, {}, {}, AttrValueFields});
}

const Fields& AttrValueFields() {
  const auto values = [](int function) {
    return Fields{
        {"s", 2, kBytes}, {"i", 3},
        {"f", 4, kFloat}, {"b", 5},
        Type("type", 6),  Shape("shape", 7),
        Tensor(8),        Message("func", function, {{"name", 1, kString}, Attributes(2)})};
  };
  static const Fields fields = [&] {
    Fields all = values(10);
    all.push_back(Message("list", 1, values(9)));
    return Message("", 0, all).fields;
  }();
  return fields;
}

TextField Node(std::string_view name, int number) {
  return Message(name, number,
                 {{"name", 1, kString}, {"op", 2, kString}, {"input", 3, kString}, Attributes(5)});
}

TextField Function() {
  const Fields argument = {{"name", 1, kString}, Type("type", 3)};
  return Message("function", 1,
                 {Message("signature", 1,
                          {{"name", 1, kString},
                           Message("input_arg", 2, argument),
                           Message("output_arg", 3, argument)}),
                  Node("node_def", 3), Map("ret", 4, {"value", 2, kString}),
                  Map("control_ret", 6, {"value", 2, kString})});
}

Fields TensorInfo() { return {{"name", 1, kString}, Type("dtype", 2), Shape("tensor_shape", 3)}; }

TextField Collections() {
  const Fields any = {{"type_url", 1, kString}, {"value", 2, kBytes}};
  return Map("collection_def", 4,
             Message("value", 2,
                     {Message("node_list", 1, {{"value", 1, kString}}),
                      Message("any_list", 5, {Message("value", 1, any)})}));
}

}  // namespace

const Fields& GraphDefFields() {
  static const Fields fields = Message("", 0,
                                       {Node("node", 1), Message("library", 2, {Function()}),
                                        Message("versions", 4, {{"producer", 1}})})
                                   .fields;
  return fields;
}

const Fields& SavedModelFields() {
  const auto ports = [](std::string_view name, int number) {
    Fields info = TensorInfo();
    info.push_back(Message("coo_sparse", 4, {}));
    info.push_back(Message("composite_tensor", 5, {}));
    return Map(name, number, Message("value", 2, info));
  };
  static const Fields fields = {
      {"saved_model_schema_version", 1, kSkipped},
      Message(
          "meta_graphs", 2,
          {Message("meta_info_def", 1, {{"tags", 4, kString}, {"tensorflow_version", 5, kString}}),
           {"graph_def", 2, kMessage, GraphDefFields()},
           Message("saver_def", 3,
                   {{"filename_tensor_name", 1, kString}, {"restore_op_name", 3, kString}}),
           Collections(),
           Map("signature_def", 5,
               Message("value", 2,
                       {ports("inputs", 1), ports("outputs", 2), {"method_name", 3, kString}})),
           Message("asset_file_def", 6,
                   {Message("tensor_info", 1, TensorInfo()), {"filename", 2, kString}})})};
  return fields;
}

}  // namespace vivace::tensorflow
