# One line for each result that disagrees with its prediction or settles an open question, and then the counts.
# Results with rows become tables, which tests/unit/hardware.c replays.

def code: {
  cudaErrorInsufficientDriver: 35, cudaErrorNoDevice: 100, cudaErrorInvalidKernelImage: 200,
  cudaErrorNoKernelImageForDevice: 209, cudaErrorInvalidPtx: 218, cudaErrorUnsupportedPtxVersion: 222,
  cudaErrorJitCompilationDisabled: 223, cudaErrorInvalidSource: 300, cudaErrorInvalidResourceHandle: 400,
  cudaErrorSymbolNotFound: 500
}[. // ""] // 0;

# A kernel's marker is that of its own text, whatever its entry's header says.
def marker: if .ptx_target then .ptx_target | sub("sm_"; "compute_") else .arch end;

# The driver's own load: the error, and which image's kernel ran.
def module_case($file):
  $file.containers[0] as $container | $container.loads[0] as $load |
  {
    known: ($load.outcome != "unknown" and $load.outcome != "unused"),
    expected: [($load.error | code), (if $load.error == null and $load.image != null then $container.images[$load.image] | marker else null end)],
    seen: [.status, .ran]
  };

# The driver's load calls, on a container whose kernel has no marker.
def calls_case($file):
  $file.containers[0].loads[0] as $load |
  {known: ($load.outcome != "unknown" and $load.outcome != "unused"), expected: ($load.error | code), seen: .cuModuleLoadData};

# A library beside the runtime: whether an unrelated allocation fails, and what a launch gives.
# Where the runtime is of a newer major than the driver, its very first call gives 35 (rule 20).
def runtime_case($file):
  $file.verdicts[0] as $verdict | ($verdict.error | code) as $error |
  if $error == 35 or .before == 35 then {known: true, expected: $error, seen: .before}
  else {
    known: ($verdict.verdict != "unknown" and .before == 0),
    expected: [($verdict.scope == "process"), (if .launch == null then null else $error end)],
    seen: [(.after != 0), .launch]
  } end;

# fatscan --verify: what the driver told it of each container that it tried. A trial involves no runtime.
def verify_case($file):
  [[$file.containers[].loads[0]], [.fatscan.files[0].containers[].loads[0].trial]] | transpose |
  map(select(.[1].error_code != null)) |
  {
    known: (. != [] and all(.[0] | .outcome != "unknown" and .error != "cudaErrorInsufficientDriver")),
    expected: map(.[0].error | code),
    seen: map(.[1].error_code)
  };

# fatscan machine must see the GPU and driver that the runner saw.
def machine_case($target): {known: true, expected: ($target | [.cc, .cuda]), seen: (.fatscan.targets[0] | [.cc, .cuda])};

.targets[0] as $target |
[.results[] | select(.rows | not) | $predicted[0][.env][.file] as $file |
  "\(.experiment) \(.file) \(.env)" as $name |
  if .died then {kind: "DISAGREES", text: "\($name): the process died or hung"}
  elif .mode == "note" then {kind: "observed", text: "\($name): \(del(.experiment, .file, .env))"}
  else
    if .mode == "module" then module_case($file)
    elif .mode == "calls" then calls_case($file)
    elif .mode == "runtime" then runtime_case($file)
    elif .mode == "verify" then verify_case($file)
    else machine_case($target) end |
    if .known | not then {kind: "observed", text: "\($name): \(.seen)"}
    elif .expected == .seen then {kind: "agrees"}
    else {kind: "DISAGREES", text: "\($name): predicted \(.expected), saw \(.seen)"} end
  end
] | (.[] | select(.text) | "\(.kind) \(.text)"), (group_by(.kind) | map("\(length) \(.[0].kind | ascii_downcase)") | join(", "))
