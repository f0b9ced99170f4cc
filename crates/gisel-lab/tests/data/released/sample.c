typedef int lanes __attribute__((vector_size(16)));
extern int table[8];
void keep(void *);

double mixed(unsigned n, const char *text, lanes *v) {
  char buffer[24];
  __builtin_memcpy(buffer, text, sizeof buffer);
  keep(buffer);
  *v = __builtin_shufflevector(*v, *v, 1, 0, 3, 2);
  return n > 7 ? table[2] * 8 + n / 4 : (*text & 15) * 0.5;
}
