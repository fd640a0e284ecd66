/* Asks the C API for one part of a module, for tools/benchmarks/commands: c_api_user PART FILE. */
#include <fcntl.h>
#include <heddle_ptx.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

int main(int argc, char** argv) {
  struct stat about;
  const int file = argc == 3 ? open(argv[2], O_RDONLY) : -1;
  if (file < 0 || fstat(file, &about) != 0) return 2;
  const char* bytes = mmap(NULL, about.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  if (bytes == MAP_FAILED) return 2;
  heddle_ptx_module* module = heddle_ptx_parse(bytes, about.st_size, argv[2]);
  const void* part = module;
  if (module == NULL || heddle_ptx_diagnostics(module) != NULL) return 1;
  if (strcmp(argv[1], "syntax") == 0) part = heddle_ptx_syntax(module);
  if (strcmp(argv[1], "functions") == 0) part = heddle_ptx_functions(module);
  if (strcmp(argv[1], "print") == 0) part = heddle_ptx_print(module);
  const int status = part == NULL;
  heddle_ptx_free(module);
  return status;
}
