#include "cuda/family.h"

#include "base/text.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct symbol_family families[] = {
	{ "torch",
	  LIST("libc10", "libtorch.", "libtorch_", "c10.dll", "c10_", "torch.dll", "torch_cpu.",
	       "torch_cuda.", "torch_python."),
	  LIST("aoti_torch_", "torch_") },
	{ "nccl", LIST("libnccl.", "libnccl-"), LIST("nccl") },
	/* MKL 2024.1 dropped these, which PyTorch's conda builds import (conda/conda#13812). */
	{ "mkl", LIST("libmkl_"), LIST("iJIT_") },
};

const struct symbol_family *const family_of_torch = &families[0];

/* The length of the first of @starts that @name has at @at, or 0. */
static size_t start_size(struct reader name, size_t at, const char *const *starts)
{
	for (; *starts; starts++)
		if (reader_u8(name, at) == (uint8_t) * *starts &&
		    reader_has(name, at, *starts, strlen(*starts)))
			return strlen(*starts);
	return 0;
}

/* Functions, const methods, vtables and type information in c10::, at::, torch:: or caffe2::. */
static bool is_in_torchs_namespaces(struct reader symbol)
{
	static const char *const leads[] = { "_ZNKR", "_ZNK",  "_ZNR",	"_ZNO",
					     "_ZN",   "_ZTVN", "_ZTIN", NULL };
	static const char *const namespaces[] = { "3c10", "2at", "5torch", "6caffe2", NULL };
	size_t lead = start_size(symbol, 0, leads);

	return lead && start_size(symbol, lead, namespaces);
}

const struct symbol_family *family_of_library(const char *file_name)
{
	for (size_t i = 0; i < COUNT_OF(families); i++)
		if (start_size(reader_of(file_name, strlen(file_name)), 0, families[i].libraries))
			return &families[i];
	return NULL;
}

const struct symbol_family *family_of_symbol(struct reader symbol)
{
	if (is_in_torchs_namespaces(symbol))
		return family_of_torch;
	for (size_t i = 0; i < COUNT_OF(families); i++)
		if (start_size(symbol, 0, families[i].symbols))
			return &families[i];
	return NULL;
}

bool symbol_version_is_closed(const char *version)
{
	return start_size(reader_of(version, strlen(version)), 0,
			  LIST("GLIBC_", "GLIBCXX_", "CXXABI_", "GCC_"));
}
