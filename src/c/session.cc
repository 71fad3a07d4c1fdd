#include "c/boundary.h"
#include "graph/module.h"

struct vivace_session {
  vivace_session(const vivace::Model& model, int signature, const vivace::Signature& described)
      : session(model.NewSession()),
        signature(signature),
        inputs(vivace::TensorCount(described.inputs)),
        strings(inputs.size()),
        given(inputs.size()),
        joined(vivace::TensorCount(described.outputs)) {}

  vivace::Session session;
  int signature;
  std::vector<vivace::TensorView> inputs;
  std::vector<std::vector<std::string_view>> strings;  // For each input.
  std::vector<bool> given;
  size_t given_count = 0;
  std::vector<std::string_view> spare;
  std::span<const vivace::TensorView> outputs;   // Empty unless the last run succeeded.
  std::vector<vivace::c::JoinedStrings> joined;  // For each output.
};

using namespace vivace::c;  // NOLINT(google-build-using-namespace)

vivace_status vivace_session_create(const vivace_model* model, int32_t signature,
                                    vivace_session** session) {
  return Guard([&] {
    Required(session, "session") = nullptr;
    const auto signatures = Required(model, "model").model.signatures();
    const vivace::Signature& described =
        signatures[CheckedPlace(signature, signatures.size(), "signature")];
    if (!described.refusal.empty()) throw vivace::UnsupportedError(described.refusal);
    *session = new vivace_session(model->model, signature, described);
  });
}

void vivace_session_free(vivace_session* session) { delete session; }

vivace_status vivace_session_set_input(vivace_session* session, size_t index,
                                       const vivace_tensor* tensor) {
  return Guard([&] {
    vivace_session& self = Required(session, "session");
    CheckedPlace(index, self.inputs.size(), "input");
    self.inputs[index] = ViewOf(tensor, self.spare);  // A failure leaves the old strings alone.
    self.strings[index].swap(self.spare);
    self.given_count += self.given[index] ? 0 : 1;
    self.given[index] = true;
  });
}

vivace_status vivace_session_run(vivace_session* session) {
  return Guard([&] {
    vivace_session& self = Required(session, "session");
    self.outputs = {};
    if (self.given_count < self.inputs.size()) {
      const auto missing =
          std::find(self.given.begin(), self.given.end(), false) - self.given.begin();
      vivace::Fail<vivace::InputError>("input {} has not been set", missing);
    }
    self.outputs = self.session.Run(self.inputs, self.signature);
  });
}

vivace_status vivace_session_output(vivace_session* session, size_t index, vivace_tensor* tensor) {
  return Guard([&] {
    vivace_session& self = Required(session, "session");
    CheckedPlace(index, self.joined.size(), "output");
    if (self.outputs.empty())
      vivace::Fail<vivace::InputError>("there are no outputs until a run succeeds");
    WriteStruct(Describe(self.outputs[index], self.joined[index]), tensor, "tensor");
  });
}

vivace_status vivace_session_reset_states(vivace_session* session) {
  return Guard([&] { Required(session, "session").session.ResetStates(); });
}
