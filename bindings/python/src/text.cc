#include <algorithm>
#include <string>
#include <vector>

#include "arrays.h"
#include "base/fail.h"
#include "bindings.h"
#include "vivace/tokenizer.h"

namespace vivace::python {
namespace {

nb::object Checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

std::string_view ViewOfBytes(nb::handle bytes) {
  return {PyBytes_AS_STRING(bytes.ptr()), static_cast<size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

// The UTF-8 of text number `index`. `copy` keeps it alive, if it had to be made.
std::string_view Utf8Of(nb::handle text, size_t index, nb::object& copy) {
  if (PyBytes_Check(text.ptr())) return ViewOfBytes(text);
  if (!PyUnicode_Check(text.ptr())) {
    Fail<InputError>("text {} holds a {}, but must be a str, or a list of them", index,
                     Py_TYPE(text.ptr())->tp_name);
  }
  Py_ssize_t size = 0;
  if (const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size)) {
    return {bytes, static_cast<size_t>(size)};
  }
  PyErr_Clear();
  copy = Checked(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogatepass"));
  return ViewOfBytes(copy);
}

// Making many lists would set off the garbage collector again and again, to walk those made so far.
class CollectorPause {
 public:
  CollectorPause() = default;
  CollectorPause(const CollectorPause&) = delete;
  CollectorPause& operator=(const CollectorPause&) = delete;
  ~CollectorPause() {
    if (was_enabled_) PyGC_Enable();
  }

 private:
  bool was_enabled_ = PyGC_Disable() != 0;
};

class BoundTokenizer {
 public:
  explicit BoundTokenizer(Tokenizer tokenizer) : tokenizer_(std::move(tokenizer)) {}

  // Ids are found and made into lists by turns, so that the vocabulary and the ints each get the
  // cache.
  nb::list TextsToSequences(nb::handle texts) {
    constexpr size_t kTurn = 1 << 15;
    nb::list sequences;
    Rows rows;
    nb::object copy;
    for (size_t index = 0; const nb::handle text : texts) {
      if (PyList_Check(text.ptr())) {
        for (const nb::handle word : text)
          tokenizer_.AppendWord(Utf8Of(word, index, copy), rows.ids);
      } else {
        tokenizer_.AppendText(Utf8Of(text, index, copy), rows.ids);
      }
      ++index;
      rows.ends.push_back(rows.ids.size());
      if (rows.ids.size() + rows.ends.size() < kTurn) continue;
      MoveInto(sequences, rows);
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
    MoveInto(sequences, rows);
    return sequences;
  }

  nb::str ToJson() const { return ToStr(tokenizer_.ToJson()); }

 private:
  struct Rows {
    Sequence ids;
    std::vector<size_t> ends;
  };

  void MoveInto(nb::list& sequences, Rows& rows) {
    const CollectorPause pause;
    for (size_t start = 0; const size_t end : rows.ends) {
      sequences.append(ListOf({rows.ids.data() + start, end - start}));
      start = end;
    }
    rows.ids.clear();
    rows.ends.clear();
  }

  // The ints are fetched in a pass of their own, so that their cache misses overlap.
  nb::object ListOf(std::span<const int32_t> ids) {
    nb::object list = Checked(PyList_New(std::ssize(ids)));
    PyObject** items = PySequence_Fast_ITEMS(list.ptr());
    for (const int32_t id : ids) {
      if (id >= std::ssize(numbers_) || !numbers_[id].is_valid()) Keep(id);
      if (id < kMostKept) __builtin_prefetch(numbers_[id].ptr());
    }
    for (const int32_t id : ids) {
      *items++ = id < kMostKept ? Py_NewRef(numbers_[id].ptr())
                                : Checked(PyLong_FromLong(id)).release().ptr();
    }
    return list;
  }

  void Keep(int32_t id) {
    if (id >= kMostKept) return;
    if (id >= std::ssize(numbers_)) numbers_.resize(id + 1);
    numbers_[id] = Checked(PyLong_FromLong(id));
  }

  static constexpr int32_t kMostKept = 1 << 20;
  Tokenizer tokenizer_;
  // The int of each id met so far: making one takes longer than finding its word does.
  std::vector<nb::object> numbers_;
};

// The usual case of pad_sequences. None unless every row is a list of ints that fit int32.
nb::object PadLists(const nb::list& rows, int64_t maxlen, bool pad_front, bool cut_front,
                    int32_t value) {
  std::vector<Sequence> sequences(rows.size());
  for (size_t i = 0; i < sequences.size(); ++i) {
    PyObject* row = PyList_GET_ITEM(rows.ptr(), i);
    if (!PyList_CheckExact(row)) return nb::none();
    sequences[i].resize(PyList_GET_SIZE(row));
    for (Py_ssize_t k = 0; int32_t & id : sequences[i]) {
      if (!nb::try_cast(nb::handle(PyList_GET_ITEM(row, k++)), id, /*convert=*/false))
        return nb::none();
    }
  }
  const auto end = [](bool front) { return front ? Padding::kPre : Padding::kPost; };
  return MoveToArray(PadSequences(sequences, {maxlen, end(pad_front), end(cut_front), value}));
}

}  // namespace

void BindText(nb::module_& module) {
  nb::class_<BoundTokenizer>(module, "Tokenizer")
      .def("texts_to_sequences", &BoundTokenizer::TextsToSequences)
      .def("to_json", &BoundTokenizer::ToJson);
  module.def("load_tokenizer_path", [](const nb::bytes& path) {
    return BoundTokenizer(Tokenizer::Load(std::string(ViewOfBytes(path))));
  });
  module.def("load_tokenizer_bytes", [](const nb::bytes& data) {
    return BoundTokenizer(Tokenizer::FromBytes(ViewOfBytes(data)));
  });
  module.def("pad_lists", PadLists);
}

}  // namespace vivace::python
