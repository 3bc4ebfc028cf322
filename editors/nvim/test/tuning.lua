-- A spilling kernel is tuned in real Neovim, with the real compilers: `cargo xtask test nvim`.

local plugin = vim.fn.getcwd()
package.path = plugin .. '/test/?.lua;' .. package.path
local editor = require('editor')
local test, expect = editor.test, editor.expect

local folder = vim.fn.tempname()
vim.fn.mkdir(folder)
assert(vim.uv.fs_copyfile('../../tests/fixtures/tuning/tile.cu', folder .. '/tile.cu'))

local function expect_in(name, ...)
  return expect(name, function()
    return editor.text(name)
  end, ...)
end

---Waits until the cursor's `file:line` matches.
local function expect_cursor(pattern)
  expect('the cursor', function()
    return editor.call(function()
      return ('%s:%d'):format(vim.fn.expand('%:t'), vim.fn.line('.'))
    end)
  end, pattern)
end

local function enter(extension)
  editor.command(("call win_gotoid(bufwinid('*.%s'))"):format(extension))
  expect_cursor('%.' .. extension .. ':')
end

editor.start(folder, plugin)
editor.call(function(server)
  local settings = { cuhip = { targets = { 'sm_90', 'gfx90a' } } }
  vim.lsp.config('cuhip', { cmd = { server, 'lsp' }, settings = settings })
end, vim.env.CUHIP_TEST_SERVER)

test('each loop has a lens for each target', function()
  editor.command('edit tile.cu')
  expect(
    'the screen',
    editor.screen,
    'sm_90: 144 FFMA, 24 LDG, %d+ spills[^\n]*\n +gfx90a: 72 v_pk_fma_f32[^\n]*\n +for %(int k',
    'sm_90: unrolled away, 144 FFMA'
  )
  editor.expect_diagnostics('tile.cu:3 bound%-forces%-spills')
end)

test('a command goes to the peak, whose hover says what fills the registers', function()
  editor.go_to('outer(')
  editor.command('Cuhip peak sm_90')
  expect_cursor('^tile.cu:15$')
  editor.go_to('sums[i][j] +=')
  editor.expect_hover('the peak%** of 6%d live registers', '%d+ from line 15 +sums')
end)

test('a listing has bars, and folds its loop', function()
  editor.go_to('for (int k')
  editor.command('Cuhip asm sm_90')
  expect('the screen', editor.screen, '┌ loop at tile.cu:7', '%d+ █[^\n]* LDL')
  enter('nvsass')
  editor.go_to('┌ loop')
  expect('the fold', function()
    return editor.call(function()
      return tostring(vim.fn.foldlevel('.'))
    end)
  end, '^1$')
  editor.type('zc')
  expect('the screen', editor.screen, '%d+ lines: [^\n]*loop at tile.cu:7')
  editor.type('q')
  expect_cursor('^tile.cu:')
end)

test('the bars follow an edit, while the cursor stays in the source', function()
  editor.go_to('for (int k')
  editor.command('Cuhip asm sm_90')
  for _, change in ipairs({ { '12', '3', 'no spills' }, { '3', '12', '960 B stored' } }) do
    editor.command(('1substitute/%s/%s/'):format(change[1], change[2]))
    expect_in('nvsass$', 'tile.cu, current', change[3], 'peak of')
    -- Every width of a bar begins with these two bytes.
    expect('the screen', editor.screen, '│// tile.cu, current', '│ *%d+ \226\150')
  end
  editor.command('only')
end)

test('a row of the picture leads to its line', function()
  editor.command('Cuhip pressure')
  expect_in(
    'pressure$',
    'outer on sm_90',
    'outer on gfx90a',
    '63%% up to 96',
    '█[^\n]*%d+ spills +tile.cu:19'
  )
  enter('pressure')
  editor.go_to('tile.cu:19')
  editor.type('<CR>')
  expect_cursor('^tile.cu:19$')
  editor.command('only')
end)

test('a sweep fills its table, and a row opens its listing and its diff', function()
  editor.go_to('outer(')
  editor.command('Cuhip sweep')
  editor.answer('Sweep outer', 'TILE=3,12')
  expect_in(
    'sweep$',
    'Sweep of outer: done',
    '\n3 +│ +%d+ +0 [^\n]*│ +%d+ +0 ',
    '\n12 +│ +64 +%d+ B'
  )
  enter('sweep')
  editor.go_to('3     │')
  editor.type('<CR>')
  expect_in('nvsass$', 'TILE=3', 'no spills', 'loop at tile.cu:7')
  local widths = editor.call(function()
    return { vim.fn.winwidth(0), vim.o.columns }
  end)
  assert(widths[1] == widths[2], 'the listings have narrowed the table')
  expect('the screen', editor.screen, "<CR> opens a row's listings +d its diff")
  editor.type('d')
  editor.answer('gfx90a')
  expect_in('diff$', 'tile.cu, current → TILE=3', 'spilled VGPRs +%d+ %-> 0')
end)

test('a listing stays in the copy of an inlined function that it shows', function()
  local source = {
    '__device__ __forceinline__ float step(float x) {',
    '  return __sinf(x);',
    '}',
    '__global__ void twice(volatile float *p) {',
    '  p[0] = step(p[0]);',
    '#pragma unroll',
    '  for (int i = 1; i < 100; i++) p[i] = i;',
    '  p[100] = step(p[100]);',
    '}',
  }
  vim.fn.writefile(source, folder .. '/twice.cu')
  editor.command('wincmd t | only | edit! twice.cu')
  editor.go_to('twice(')
  expect('the screen', editor.screen, 'sm_90: %d+ registers')
  editor.command('Cuhip asm sm_90')
  expect_in('nvsass$', 'twice.cu, current', 'MUFU.SIN.*MUFU.SIN')
  enter('nvsass')
  editor.type('G<C-w>p')
  editor.go_to('return __sinf')
  expect('the highlights', function()
    return editor.call(function()
      local namespace = vim.api.nvim_create_namespace('cuhip.links')
      local marks =
        vim.api.nvim_buf_get_extmarks(vim.fn.bufnr('twice*.nvsass'), namespace, 0, -1, {})
      return tostring(#marks > 1 and marks[#marks][2] - marks[1][2] > 100)
    end)
  end, 'true')
  expect('the screen', editor.screen, 'MUFU.SIN.*EXIT')
end)

test('a command that the program lacks asks for a newer program', function()
  editor.call(function()
    local client = assert(require('cuhip.server').client_of(0))
    require('cuhip.server').show_failure(client, 'cuhip.future', { code = -32602, message = '' })
  end)
  assert(editor.take_errors():find('older than this plugin'))
end)

editor.finish()
