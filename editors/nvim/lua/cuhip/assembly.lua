-- Listings and diffs, as read-only buffers named `cuhip:///…` beside the source.

local links = require('cuhip.links')
local server = require('cuhip.server')

local M = {}

local gone = 'This listing is no longer kept up to date. Run :Cuhip asm again.'

---The client that made each document.
---@type table<string, integer>
local owners = {}

---@param uri string
---@return vim.lsp.Client?
local function owner_of(uri)
  local client = owners[uri] and vim.lsp.get_client_by_id(owners[uri])
  return client and not client:is_stopped() and client or nil
end

---@param buffer integer
---@param text string
local function set_text(buffer, text)
  if not vim.api.nvim_buf_is_loaded(buffer) then
    return
  end
  local lines = vim.split(text:gsub('\n$', ''), '\n')
  -- A change voids the hints and the folds that have been asked for.
  if vim.deep_equal(lines, vim.api.nvim_buf_get_lines(buffer, 0, -1, false)) then
    return
  end
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable = false
  -- The window's bar shows the first line, and is not drawn again for a change of the text.
  vim.cmd.redrawstatus({ bang = true })
  -- After a change, 0.11 asks again only for the hints of the current buffer.
  if vim.lsp.inlay_hint.is_enabled({ bufnr = buffer }) then
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end
end

---@param buffer integer
---@param done? fun()
local function fetch(buffer, done)
  local uri = vim.api.nvim_buf_get_name(buffer)
  -- Any server can restore a listing that an earlier one made.
  local client = owner_of(uri) or server.running_client()
  if not client then
    return set_text(buffer, gone)
  end
  owners[uri] = client.id
  ---@diagnostic disable-next-line: param-type-mismatch
  client:request('cuhip/assembly', { uri = uri }, function(_, result)
    set_text(buffer, result and result.text or gone)
    -- While `BufReadCmd` runs, a client would never learn that the buffer has gone.
    if result and vim.api.nvim_buf_is_loaded(buffer) and not client:is_stopped() then
      vim.lsp.buf_attach_client(buffer, client.id)
    end
    if done then
      done()
    end
    links.update()
  end, buffer)
end

---Sets up the buffer of a `cuhip:///…` name, and fills it when the server answers.
---@param buffer integer
function M.read(buffer)
  local uri = vim.api.nvim_buf_get_name(buffer)
  local options = vim.bo[buffer]
  options.buftype, options.bufhidden, options.buflisted = 'nofile', 'wipe', false
  options.swapfile, options.modeline, options.modifiable = false, false, false
  options.undolevels = -1
  options.filetype = uri:match('%.(%w+)$') or ''
  vim.keymap.set('n', 'q', '<Cmd>quit<CR>', { buffer = buffer, desc = 'Close the listing' })
  require('cuhip.tuning').map_keys(buffer, options.filetype)
  local group = vim.api.nvim_create_augroup('cuhip.assembly', { clear = false })
  vim.api.nvim_clear_autocmds({ group = group, buffer = buffer })
  -- A window can outlive its server, and must not go on saying that it is current.
  vim.api.nvim_create_autocmd('LspDetach', {
    group = group,
    buffer = buffer,
    callback = vim.schedule_wrap(function()
      if not owner_of(uri) and vim.api.nvim_buf_is_loaded(buffer) then
        fetch(buffer)
        links.update()
      end
    end),
  })
  links.follow_cursor()
  fetch(buffer)
end

---Gives the listings whose server has ended to one that runs.
function M.adopt()
  for _, window in ipairs(links.assembly_windows()) do
    local buffer = vim.api.nvim_win_get_buf(window)
    if not owner_of(vim.api.nvim_buf_get_name(buffer)) then
      fetch(buffer)
    end
  end
end

---A document takes the window only of one of its own kind.
---@param name string
---@return string
local function kind_of(name)
  local extension = name:match('%.(%w+)$')
  return vim.list_contains({ 'diff', 'sweep', 'pressure' }, extension) and extension or 'listing'
end

---@param window integer
---@return string
local function name_in(window)
  return vim.api.nvim_buf_get_name(vim.api.nvim_win_get_buf(window))
end

---Opens a column at the right, above a quickfix list or a sweep's table that spans the screen.
---@param buffer integer
---@return integer
local function open_column(buffer)
  local strips = {}
  for _, window in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    local is_table = vim.fn.win_gettype(window) == 'quickfix' or kind_of(name_in(window)) == 'sweep'
    local is_below = vim.api.nvim_win_get_position(window)[1] > 1
    if is_table and is_below and vim.api.nvim_win_get_width(window) == vim.o.columns then
      table.insert(strips, { window = window, height = vim.api.nvim_win_get_height(window) })
    end
  end
  local column = vim.api.nvim_open_win(buffer, false, { win = -1, split = 'right' })
  for _, strip in ipairs(strips) do
    vim.api.nvim_win_set_config(strip.window, { win = -1, split = 'below', height = strip.height })
  end
  return column
end

---The window for a document: its own, else that of a document which it replaces, else a new one.
---@param uri string
---@param replaces? string
---@param wanted table<string, true> the documents that are being opened together
---@return integer
local function window_for(uri, replaces, wanted)
  local buffer = vim.fn.bufadd(uri)
  local windows = links.assembly_windows()
  local window = vim.iter(windows):find(function(other)
    return name_in(other) == (replaces or uri)
  end) or vim.iter(windows):find(function(other)
    return not wanted[name_in(other)] and kind_of(name_in(other)) == kind_of(uri)
  end)
  if window then
    vim.api.nvim_win_set_buf(window, buffer)
    return window
  end
  -- A table of both vendors needs the whole width.
  if kind_of(uri) == 'sweep' then
    return vim.api.nvim_open_win(buffer, false, { win = -1, split = 'below', height = 12 })
  end
  windows = vim.tbl_filter(function(other)
    return kind_of(name_in(other)) ~= 'sweep'
  end, windows)
  local last = windows[#windows]
  local has_room = vim.o.columns >= 60 * (#windows + 2)
  if last and not has_room then
    return vim.api.nvim_open_win(buffer, false, { win = last, split = 'below' })
  end
  return open_column(buffer)
end

---@param parameters { documents: { uri: string, line: integer, replaces?: string }[] }
---@param client_id integer
function M.show(parameters, client_id)
  local wanted = {}
  for _, document in ipairs(parameters.documents) do
    wanted[document.uri], owners[document.uri] = true, client_id
  end
  for _, document in ipairs(parameters.documents) do
    local window = window_for(document.uri, document.replaces, wanted)
    local buffer = vim.api.nvim_win_get_buf(window)
    local options = vim.wo[window][0]
    options.wrap, options.number, options.relativenumber = false, false, false
    options.spell, options.list, options.signcolumn = false, false, 'no'
    -- The first line says whether the code is current, so it stays in sight.
    options.winbar = "%{line('w0') > 1 ? getline(1) : expand('%:t')}%<"
      .. require('cuhip.tuning').legend(kind_of(document.uri))
    fetch(buffer, function()
      if kind_of(document.uri) == 'listing' and vim.api.nvim_win_is_valid(window) then
        -- The server gives the loops as folds, and the live registers as inlay hints.
        options.foldmethod, options.foldexpr = 'expr', 'v:lua.vim.lsp.foldexpr()'
        options.foldlevel = 99
        vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
      end
      links.reveal(buffer, { document.line })
    end)
  end
end

---@param parameters { uri: string }
function M.changed(parameters)
  local buffer = server.buffer_of(parameters.uri)
  if buffer then
    fetch(buffer)
  end
end

return M
