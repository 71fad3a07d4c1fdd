#include "ops/control/list.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "eval/constants.h"
#include "graph/infer.h"
#include "import/tensorflow/list_uses.h"
#include "import/tensorflow/ops/families.h"
#include "ops/control/control.h"
#include "ops/control/effects.h"
#include "ops/control/uneven_list.h"

namespace vivace::tensorflow {
namespace {

// A list is a tensor with a row for each item (ops/control/list.h). So is the "flow" of a
// TensorArray, whose handle is here just a bool: whether the array grows. An item that is a ragged
// tensor is a string (ops/ragged/packed_rows.h), as is one of a list that may be uneven
// (ops/control/uneven_list.h).

// The dtype of the items, if the list is an uneven one.
std::optional<DType> Packed(const Call& op, Value list) {
  const std::string_view name = op.Has("dtype") ? "dtype" : "element_dtype";
  if (list.dtype() != DType::kString || op.IsVariant(name) || op.Type(name) == DType::kString)
    return std::nullopt;
  return op.Type(name);
}

bool IsUneven(const Call& op, DType dtype, const std::optional<Shape>& item) {
  const bool is_settled = item && std::ranges::find(*item, kAnySize) == item->end();
  return !is_settled && dtype != DType::kString && op.body() != nullptr &&
         MayBeUneven(*op.body(), op.node());
}

// Rows of items, as the list holds them.
Value AsHeld(Value list, Value items) {
  return list.dtype() == DType::kString && items.dtype() != DType::kString ? PackItems(items)
                                                                           : items;
}
Value OneAsHeld(Value list, Value item) {
  return list.dtype() == item.dtype() ? item : Squeeze(AsHeld(list, ExpandDims(item, 0)), {0});
}

// The shape of an item, as far as an input that is -1 or a vector of sizes tells it at load.
std::optional<Shape> ItemShape(Value shape) {
  if (!shape.ranked() || shape.rank() != 1) return std::nullopt;
  const std::optional<Dims> sizes = KnownContents(shape);
  return sizes ? std::optional(DeclaredShape(*sizes)) : std::nullopt;
}

// The list, with items of the rank and sizes that an op which reads it expects.
Value Expecting(Value list, std::optional<Shape> item) {
  if (!item || list.ranked()) return list;
  item->Insert(0, kAnySize);
  return EnsureShape(list, *item);
}

// What `pick` takes from the list: one item, or several stacked.
template <typename Pick>
Value Picked(const Call& op, Value list, const std::optional<Shape>& item, Pick pick) {
  const std::optional<DType> dtype = Packed(op, list);
  if (!dtype) return pick(Expecting(list, item));
  const Value picked = pick(EnsureShape(list, {kAnySize}));
  const Value items = StackItems(Flat(picked), *dtype, item);
  return picked.rank() == 0 ? Reshape(items, Slice(ShapeOf(items), 0, 1)) : items;
}

Value Reserve(const Call& op, Value count, Value shape) {
  if (op.IsVariant("element_dtype")) return ReserveList(count, DType::kString, Shape());
  const DType dtype = op.Type("element_dtype");
  const std::optional<Shape> item = ItemShape(shape);
  if (IsUneven(op, dtype, item)) return ReserveList(count, DType::kString, Shape());
  if (!item || shape.literal()) return ReserveList(count, dtype, item);
  return BroadcastTo(ZeroOf(dtype), MakeShape({count, Maximum(shape, Like(shape, 0))}));
}

Value SetItem(Value list, Value index, Value item, bool grows) {
  if (grows) list = ResizeList(list, Maximum(SizeOf(list, 0), Cast(index, DType::kInt64) + 1));
  return SetRow(list, index, OneAsHeld(list, item));
}

// Whether `indices` are 0, 1, and so on, one for each item of the list.
bool AreAllInOrder(Value indices, Value list) {
  if (!list.ranked() || !indices.ranked() || indices.dims() != Dims{list.dim(0)}) return false;
  if (const std::optional<Tensor> known = EvaluateLiteral(indices)) {
    std::vector<int64_t> counting(known->size());
    std::iota(counting.begin(), counting.end(), 0);
    return ToInts(*known) == counting;
  }
  return bool{CountOfIota(indices)};
}

Value GatherItems(Value list, Value indices) {
  return AreAllInOrder(indices, list) ? list : Gather(list, indices);
}

Value ScatterItems(Value list, Value indices, Value items, bool grows) {
  items = AsHeld(list, items);
  if (AreAllInOrder(indices, list) && AreAllInOrder(indices, items)) return items;
  Value count = SizeOf(list, 0);
  if (grows) count = Maximum(count, Cast(ReduceAll(ReduceFn::kMax, indices), DType::kInt64) + 1);
  // A list that has no elements yet takes the shape of these items.
  const Value item_shape = Slice(ShapeOf(items), 0, 1);
  const Value flat = ResizeList(Flat(list), count * Reduce(ReduceFn::kProduct, item_shape, {0}));
  return ScatterRows(Reshape(flat, {count, item_shape}), indices, items);
}

Results ScatterIntoNew(const Call& op) {
  const Value count = op.count() > 3 ? Maximum(op.Int64(3), Int(0)) : Int(0);
  return ScatterItems(ReserveList(count, op[0].dtype(), {}), op[1], op[0], true);
}

Results Joined(const Call& op, Value list, std::optional<Shape> item) {
  if (const std::optional<DType> dtype = Packed(op, list)) return JoinItems(list, *dtype, item);
  const Value count = SizeOf(list, 0);
  const Value rows = SizeOf(list, 1);
  return {Reshape(list, {count * rows, Slice(ShapeOf(list), 0, 2)}),
          BroadcastTo(rows, MakeShape({count}))};
}

Value Parted(Value x, Value lengths, bool is_uneven) {
  if (is_uneven) return PackItems(x, lengths);
  const Value rows = Maximum(ReduceAll(ReduceFn::kMax, lengths), Like(lengths, 0));
  Assert(Equal(lengths, rows), "the items of a list must have one shape");
  return Reshape(x, {SizeOf(lengths, 0), rows, Slice(ShapeOf(x), 0, 1)});
}

Results Length(Value list) { return Cast(SizeOf(list, 0), DType::kInt32); }

Results NewArray(const Call& op) {
  const Value grows = Scalar(op.Flag("dynamic_size") ? 1 : 0, DType::kBool);
  const std::optional<Shape> item = op.DeclaredShape("element_shape");
  if (!op.Flag("identical_element_shapes") && IsUneven(op, op.Type("dtype"), item))
    return {grows, ReserveList(op[0], DType::kString, Shape())};
  return {grows, ReserveList(op[0], op.Type("dtype"), item)};
}

Results JoinList(const Call& op) {
  return Joined(op, op[0], op.count() > 1 ? ItemShape(op[1]) : op.DeclaredShape("element_shape"));
}

Results JoinArray(const Call& op) {
  std::optional<Shape> item = op.DeclaredShape("element_shape_except0");
  if (item) item->Insert(0, kAnySize);
  return Joined(op, op[1], item);
}

bool Grows(const Call& op) { return op.KnownInt(0) != 0; }

constexpr OpDef kOps[] = {
    {"TensorListReserve", [](const Call& op) -> Results { return Reserve(op, op[1], op[0]); }},
    {"EmptyTensorList", [](const Call& op) -> Results { return Reserve(op, Int(0), op[0]); }},
    {"TensorListFromTensor", [](const Call& op) -> Results { return op[0]; }},
    {"TensorListStack",
     [](const Call& op) -> Results {
       return Picked(op, op[0], ItemShape(op[1]), std::identity());
     }},
    {"TensorListLength", [](const Call& op) { return Length(op[0]); }},
    {"TensorListElementShape",
     [](const Call& op) -> Results {
       return AsAsked(op, "shape_type", Slice(ShapeOf(op[0]), 0, 1));
     }},
    {"TensorListGetItem",
     [](const Call& op) -> Results {
       return Picked(op, op[0], ItemShape(op[2]), [&](Value list) { return Gather(list, op[1]); });
     }},
    {"TensorListSetItem",
     [](const Call& op) -> Results {
       return SetItem(op[0], op[1], op[2], op.Flag("resize_if_index_out_of_bounds"));
     }},
    {"TensorListPushBack",
     [](const Call& op) -> Results { return AppendToList(op[0], OneAsHeld(op[0], op[1])); }},
    {"TensorListPopBack",
     [](const Call& op) -> Results {
       const auto last = [](Value list) { return At(list, 0, -1); };
       return {Slice(op[0], 0, 0, -1), Picked(op, op[0], ItemShape(op[1]), last)};
     },
     "output_handle tensor"},
    {"TensorListResize", OfTwo<ResizeList>},
    {"TensorListGather",
     [](const Call& op) -> Results {
       return Picked(op, op[0], ItemShape(op[2]),
                     [&](Value list) { return GatherItems(list, op[1]); });
     }},
    {"TensorListScatter TensorListScatterV2", ScatterIntoNew},
    {"TensorListScatterIntoExistingList",
     [](const Call& op) -> Results { return ScatterItems(op[0], op[2], op[1], true); }},
    {"TensorListConcat TensorListConcatV2", JoinList, "tensor lengths"},
    {"TensorListSplit",
     [](const Call& op) -> Results {
       return Parted(op[0], op[2], IsUneven(op, op[0].dtype(), ItemShape(op[1])));
     }},

    {"TensorArrayV3", NewArray, "handle flow"},
    {"TensorArraySizeV3", [](const Call& op) { return Length(op[1]); }},
    {"TensorArrayReadV3",
     [](const Call& op) -> Results {
       return Picked(op, op[2], {}, [&](Value list) { return Gather(list, op[1]); });
     }},
    {"TensorArrayWriteV3",
     [](const Call& op) -> Results { return SetItem(op[3], op[1], op[2], Grows(op)); }},
    {"TensorArrayGatherV3",
     [](const Call& op) -> Results {
       return Picked(op, op[2], op.DeclaredShape("element_shape"),
                     [&](Value list) { return GatherItems(list, op[1]); });
     }},
    {"TensorArrayScatterV3",
     [](const Call& op) -> Results { return ScatterItems(op[3], op[1], op[2], Grows(op)); }},
    {"TensorArrayConcatV3", JoinArray, "value lengths"},
    {"TensorArraySplitV3",
     [](const Call& op) -> Results {
       return Parted(op[1], op[2], op[3].dtype() != op[1].dtype());
     }},
    {"TensorArrayCloseV3", [](const Call& /*op*/) { return Results(); }},
};

}  // namespace

OpTable ListOps() { return kOps; }

}  // namespace vivace::tensorflow
